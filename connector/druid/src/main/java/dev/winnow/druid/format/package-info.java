/**
 * The segment format of a Druid datasource: its files in deep storage as Spark scans, writes,
 * rewrites and inspects them. Nothing here changes what Druid serves.
 */
package dev.winnow.druid.format;
