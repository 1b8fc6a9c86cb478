package dev.winnow.spark.read;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.types.StructType;

/** Rows that the driver already has. */
public record LocalRowsScan(StructType readSchema, InternalRow[] rows) implements LocalScan {}
