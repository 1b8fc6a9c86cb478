/**
 * The identifiers by which a request names a person, and the search for them inside text and JSON.
 * It knows nothing of tables.
 */
package dev.winnow.core.people;
