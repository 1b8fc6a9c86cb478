/**
 * A Druid datasource as a segment catalog. Its state is made from Druid's records, and a
 * transaction is carried out as calls to the Overlord under a lock.
 */
package dev.winnow.druid.catalog;
