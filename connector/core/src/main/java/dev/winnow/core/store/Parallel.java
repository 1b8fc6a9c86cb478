package dev.winnow.core.store;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;

/** Makes a small call to the storage for each item, in tasks if there are many. */
public interface Parallel {
  <I, O> List<O> map(List<I> items, Call<I, O> call);

  /** A function that can be sent to a task. */
  interface Call<I, O> extends Function<I, O>, Serializable {}
}
