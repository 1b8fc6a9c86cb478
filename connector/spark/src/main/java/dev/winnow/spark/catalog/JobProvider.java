package dev.winnow.spark.catalog;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;

/** The service through which the connector finds the jobs, which it does not itself depend on. */
public interface JobProvider {
  List<UnboundProcedure> procedures(Supplier<Warehouse> warehouse);

  /** Adds the statements that call jobs to a session's parser. */
  ParserInterface parser(SparkSession spark, ParserInterface below);

  static Optional<JobProvider> find() {
    return ServiceLoader.load(JobProvider.class, JobProvider.class.getClassLoader()).findFirst();
  }

  static ParserInterface extend(SparkSession spark, ParserInterface below) {
    return find().map(jobs -> jobs.parser(spark, below)).orElse(below);
  }
}
