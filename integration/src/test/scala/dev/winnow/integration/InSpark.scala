package dev.winnow.integration

import java.nio.file.Path

import org.apache.spark.sql.{DataFrame, Row, SparkSession}

/** A session on the packaged jar, with its own warehouse, as a notebook would have. */
class InSpark(location: String, settings: Map[String, String] = Map.empty) {
  def warehouse: Path = Path.of(location)
  val spark: SparkSession = SparkSession
    .builder()
    .master("local[2]")
    .config("spark.ui.enabled", value = false)
    .config("spark.sql.shuffle.partitions", 4L)
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.extensions", "dev.winnow.spark.WinnowExtensions")
    .config("spark.sql.catalog.winnow", "dev.winnow.spark.WinnowCatalog")
    .getOrCreate()
    .newSession()
  spark.conf.set("spark.sql.catalog.winnow.warehouse", location)
  settings.foreachEntry(spark.conf.set(_, _))
  SparkSession.setActiveSession(spark)
  spark.sql("USE winnow")

  def sql(statement: String): DataFrame = {
    SparkSession.setActiveSession(spark)
    spark.sql(statement)
  }

  def number(query: String): Long = sql(query).first().getAs[Number](0).longValue

  def rows(query: String): Seq[String] = sql(query).collect().toSeq.map(_.mkString(","))

  /** Runs a job with a Druid document, exactly as it is written. */
  def submit(job: String, spec: String, arguments: String = ""): Row =
    spark.sql(s"CALL winnow.system.$job(${arguments}spec => :spec)", Map("spec" -> spec)).first()

  def call(job: String, arguments: String): DataFrame = sql(s"CALL winnow.system.$job($arguments)")
}

object InSpark {
  def apply[T](body: InSpark => T): T =
    Launch.inTemporaryDirectory(directory => body(new InSpark(s"$directory/warehouse")))
}
