package dev.winnow.integration.benchmark

import java.nio.file.Files

import scala.jdk.CollectionConverters._

import dev.winnow.integration.benchmark.Harness._

/** Winnow alone at full scale, on the small heap that integration/benchmark gives each case. */
object Limits {
  def main(arguments: Array[String]): Unit = withSpark { (spark, directory) =>
    val table = "winnow.db.t"

    /** The events, squeezed from 8 days into fewer. */
    def load(rows: Long, days: Int, properties: String): Unit = spark.sql(
      s"""CREATE TABLE $table TBLPROPERTIES ('subject' = 'user_id', $properties) AS
         |SELECT timestamp_millis(1672531200000 + (unix_millis(__time) - 1672531200000) * $days DIV 8) AS __time,
         |  * EXCEPT (__time) FROM (${Data.events(rows).query})""".stripMargin): Unit

    def measure(name: String, calls: String*): Unit = {
      val time = seconds(calls.foreach(call => spark.sql(s"CALL winnow.system.$call").collect()))
      val sizes = spark.sql(s"SELECT bytes DIV 1000000 FROM $table.segments WHERE used").collect().map(_.get(0))
      row(name, f"$time%.1f", spark.sql(s"SELECT count(user_id) FROM $table").first().get(0), sizes.mkString(", "))
    }

    header("Work", "Seconds", "Rows after", "Segments after, MB")
    arguments(0) match {
      case "splice" =>
        load(31000000, 2, "'segment.target-bytes' = '2GB'")
        measure("As loaded")
        measure("Remove 1 user", "reindex('db.t', remove => \"user_id = 'u000000001'\")")
        measure("Remove the bots", "reindex('db.t', remove => 'is_bot')")
        measure("Hash 1 column", "strip('db.t', 'email', 'hash')")
        measure("Strip 3 columns", "strip('db.t', 'email,ip_address,phone')")
      case "compact" =>
        load(40000000, 1, "'segment.target-bytes' = '4GB'")
        spark.sql(s"ALTER TABLE $table UNSET TBLPROPERTIES ('segment.target-bytes')")
        measure("As loaded")
        measure("Compact", "compact('db.t')")
        measure("Compact again", "compact('db.t')")
      case "keys" =>
        load(4000000, 8, "'hold' = 'false'")
        val count = arguments.lift(1).fold(2000000)(_.toInt)
        // One in twenty of the table's 100,000 users is among them.
        val keys = Files.write(directory.resolve("keys.txt"), (0 until count).view.map(i => f"u${i * 20}%09d").asJava)
        measure("As loaded")
        measure(s"Purge $count keys", s"purge('db.t', keys => '$keys', no_regrets => true)")
        val (verdict, time) = timed(spark.sql(s"CALL winnow.system.verify('db.t', keys => '$keys')").first())
        require(verdict.getAs[Boolean]("clean"), s"After the purge: $verdict")
        row("Verify them", f"$time%.1f", "", "")
    }
  }
}
