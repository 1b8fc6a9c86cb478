/**
 * The calls that Winnow makes to a Druid cluster over HTTP, and the task lock that it holds there.
 * Nothing here touches Druid's metadata database or its deep storage.
 */
package dev.winnow.druid.cluster;
