package dev.winnow.jobs.request;

import java.io.Serializable;

/**
 * One spelling of a key, as Spark's internal values.
 *
 * @param number its place in the request, from 0, which its other spellings share
 */
record Key(int number, Object[] values) implements Serializable {
  Key with(int column, Object value) {
    if (values[column] == value) {
      return this;
    }
    Object[] changed = values.clone();
    changed[column] = value;
    return new Key(number, changed);
  }
}
