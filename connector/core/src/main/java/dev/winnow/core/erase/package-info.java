/**
 * The erasure protocol, which takes rows or values out of every file under a table and says whether
 * they are gone. {@link dev.winnow.core.erase.ErasureProtocol} has the order of its steps.
 */
package dev.winnow.core.erase;
