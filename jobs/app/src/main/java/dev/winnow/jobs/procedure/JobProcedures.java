package dev.winnow.jobs.procedure;

import dev.winnow.jobs.app.Jobs;
import dev.winnow.jobs.druid.sql.DruidParser;
import dev.winnow.jobs.druid.sql.DruidSqlJob;
import dev.winnow.spark.catalog.JobProvider;
import dev.winnow.spark.catalog.Warehouse;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;

/** Offers every job to the catalog. */
public final class JobProcedures implements JobProvider {
  @Override
  public List<UnboundProcedure> procedures(Supplier<Warehouse> warehouse) {
    return Stream.concat(Jobs.all().stream(), Stream.of(new DruidSqlJob()))
        .<UnboundProcedure>map(job -> new JobProcedure.Unbound(job, warehouse))
        .toList();
  }

  @Override
  public ParserInterface parser(SparkSession spark, ParserInterface below) {
    return DruidParser.over(spark, below);
  }
}
