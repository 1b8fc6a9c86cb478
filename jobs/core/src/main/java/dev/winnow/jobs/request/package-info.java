/**
 * Which rows a delete, a purge or a verify is about: a predicate, or keys. It also holds the rule
 * that a value which was never recorded, or was stripped, is unknown and matches nothing.
 */
package dev.winnow.jobs.request;
