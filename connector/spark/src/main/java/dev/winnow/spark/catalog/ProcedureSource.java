package dev.winnow.spark.catalog;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;

/** The service through which the catalog finds the jobs, which it does not itself depend on. */
public interface ProcedureSource {
  List<UnboundProcedure> procedures(Supplier<Warehouse> warehouse);
}
