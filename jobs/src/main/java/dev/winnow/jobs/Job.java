package dev.winnow.jobs;

import dev.winnow.core.store.LogFeature;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.execution.SparkErrors;
import java.util.List;
import java.util.Set;

/**
 * A job's declaration and its work.
 *
 * @param <R> a public record, whose components are the result's columns
 */
public interface Job<R extends Record> {
  /** The name of its subcommand and of its procedure. */
  String name();

  String summary();

  List<Parameter<?>> parameters();

  Class<R> resultType();

  List<R> run(Warehouse warehouse, Arguments arguments);

  /** What this job needs of Winnow's commit log. */
  default Set<LogFeature> needs() {
    return Set.of();
  }

  /** Runs the job, unless the warehouse cannot support it. */
  default List<R> call(Warehouse warehouse, Arguments arguments) {
    needs().forEach(feature -> warehouse.require(feature, "run " + name()));
    return run(warehouse, arguments);
  }

  /** What a result means to a scheduler. */
  default Status status(List<R> result) {
    return Status.DONE;
  }

  /** How a job ended, with the command line's exit status for it. */
  enum Status {
    DONE(0),
    FAILED(1),
    BAD_INPUT(2),
    /** A check found something, or an erasure or a check is left in doubt. */
    FOUND(3);

    public final int exitStatus;

    Status(int exitStatus) {
      this.exitStatus = exitStatus;
    }

    public static Status of(Throwable failure) {
      return SparkErrors.isBadInput(failure) ? BAD_INPUT : FAILED;
    }
  }
}
