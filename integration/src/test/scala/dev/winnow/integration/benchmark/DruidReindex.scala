package dev.winnow.integration.benchmark

import scala.util.Using

import dev.winnow.integration.benchmark.Harness._
import dev.winnow.integration.druid.LiveDruid

/** One filter on the same four segments, by Druid's own reindex task and by Winnow's job. */
object DruidReindex {
  private val Runs = 3
  private val Days = "2023-01-01/2023-01-09"
  private val cores = Runtime.getRuntime.availableProcessors

  def main(arguments: Array[String]): Unit = withSpark { (spark, _) =>
    val rows = arguments.lift(1).fold(2000000L)(_.toLong)
    // A slot for the task and for each of its subtasks, and one to spare for a lease.
    val indexer = Seq("-XX:+UseParallelGC", "-Xmx6g", s"-Ddruid.worker.capacity=${cores + 2}")
    Using.resource(new LiveDruid(serves = false, indexer)) { druid =>
      druid.catalog("lease" -> "PT10S").foreachEntry(spark.conf.set(_, _))
      druid.leaveUnloaded("events")
      spark.sql(s"CREATE TABLE druid.events TBLPROPERTIES ('segment.granularity' = 'P2D') AS ${Data.events(rows).query}")
      val loaded = druid.usedSegments("events").map(_.get("identifier")).mkString(",")
      val table = spark.table("druid.events")
      val dimensions = table.schema.tail.map { column =>
        s"""{"name": "${column.name}", "type": "${column.dataType.simpleString.replace("bigint", "long")}"}"""
      }

      def task(column: String, value: String) = s"""{"type": "index_parallel", "spec": {
        "dataSchema": {"dataSource": "events", "timestampSpec": {"column": "__time", "format": "millis"},
          "dimensionsSpec": {"dimensions": [${dimensions.mkString(",")}]},
          "granularitySpec": {"segmentGranularity": {"type": "period", "period": "P2D"}, "rollup": false, "intervals": ["$Days"]},
          "transformSpec": {"filter": {"type": "not", "field": {"type": "selector", "dimension": "$column", "value": "$value"}}}},
        "ioConfig": {"type": "index_parallel", "inputSource": {"type": "druid", "dataSource": "events", "interval": "$Days"}},
        "tuningConfig": {"type": "index_parallel", "maxNumConcurrentSubTasks": $cores, "taskStatusCheckPeriodMs": 100,
          "splitHintSpec": {"type": "maxSize", "maxNumFiles": ${(druid.usedSegments("events").size + cores - 1) / cores}}}}}"""

      /** Checks the rows that are left, and goes back to the version that was loaded. */
      def measure(left: Long)(work: => Any): Double = {
        val time = seconds(work)
        require(spark.sql("SELECT * FROM druid.events").count() == left)
        druid.overlord("datasources/events/markUnused", s"""{"interval": "$Days"}""")
        druid.overlord("datasources/events/markUsed", s"""{"segmentIds": [$loaded]}""")
        time
      }

      val session = table.filter("__time < '2023-01-02'").select("session_id").first().getString(0)
      println(s"$rows rows in ${druid.usedSegments("events").size} segments\n")
      header("Remove", "Rows", "Druid's task, s", "Winnow, s", "Times as fast")
      for (((name, column, value), index) <- Seq(("The bots", "is_bot", "1"), ("One session", "session_id", session)).zipWithIndex) {
        val left = table.filter(s"$column <> '$value'").count()
        // Each has one run to warm up in.
        def typical(work: => Any) = median(Seq.fill(if (index == 0) Runs + 1 else Runs)(measure(left)(work)).takeRight(Runs))
        val theirs = typical(druid.finish(druid.submit(task(column, value))))
        val ours = typical(spark.sql(s"""CALL druid.system.reindex(table => 'events', remove => "$column = '$value'")"""))
        row(name, rows - left, f"$theirs%.1f", f"$ours%.1f", f"${theirs / ours}%.1f")
      }
    }
  }
}
