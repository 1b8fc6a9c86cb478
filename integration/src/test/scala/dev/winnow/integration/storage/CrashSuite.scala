package dev.winnow.integration.storage

import java.nio.file.{Files, Path}
import java.time.{Clock, Duration}
import java.util.concurrent.{CompletableFuture, Executors}

import scala.jdk.CollectionConverters._
import scala.util.{Random, Try}

import dev.winnow.core.log.CommitLog
import dev.winnow.core.storage.Layout
import dev.winnow.core.testing.{Bytes, TestTable, ViewReader}
import dev.winnow.integration.Launch
import dev.winnow.spark.WinnowCatalog
import org.apache.spark.sql.SparkSession
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.matchers.should.Matchers

/**
 * Four applications append, delete, compact and purge, each on local disk and on S3 by turns, and are
 * killed in the middle of it. Set `winnow.crashes` for more lives of each, and `winnow.seed` for other moments.
 */
class CrashSuite extends AnyFunSuite with Matchers {
  import CrashSuite._

  private val lives = Integer.getInteger("winnow.crashes", 2).intValue

  /** Kills the application some way into a step, and returns all the steps that it began. */
  private def live(directory: Path, lakes: Seq[Lake], role: String, life: Int, random: Random): Seq[Step] = {
    val settings = lakes.flatMap(_.store.settings).map { case (key, value) => s"--conf=spark.hadoop.$key=$value" }
    val catalogs = lakes.zipWithIndex.flatMap { case (lake, index) =>
      Seq(s"--conf=spark.sql.catalog.lake$index=${classOf[WinnowCatalog].getName}",
        s"--conf=spark.sql.catalog.lake$index.warehouse=${lake.table.stripSuffix("/default/events")}")
    }
    val application = Seq("--jars", Launch.jar, "--class", Launch.mainClass(Worker), s"$directory/application.jar")
    val process = Launch.sparkSubmit(directory, settings ++ catalogs ++ application ++ Seq(role, s"${life * StepsOfALife}"): _*)
    try {
      val fatal = (if (role == "purge") 2 else 6) + life % 2
      process.until(s"$role begins step $fatal")(steps(role, process.printed).size > fatal)
      Thread.sleep(random.nextLong(1 + steps(role, process.printed).flatMap(_.millis).takeRight(2).min))
    } finally process.kill()
    val output = process.await()
    withClue(output.err.takeRight(3000))(output.status shouldBe 128 + 9)
    steps(role, output.out)
  }

  /** As the kills have left it, before any job could catch it up. */
  private def checkView(copy: Path): Unit = {
    val directory = TestTable.directory(copy.toString)
    val log = new CommitLog(directory, Clock.systemUTC)
    val stored = Bytes.filesUnder(copy).asScala.map(file => file.toString -> Files.readAllBytes(file)).toMap
    val view = new ViewReader(directory, new java.util.TreeMap(stored.asJava))
    val version = view.newest.getAsLong
    val segments = log.asWritten(version).used.asScala
    view.files(version).asScala should contain theSameElementsAs segments.map(each => s"${each.path} ${each.content.hiddenRows}")
    segments.flatMap(_.content.paths.asScala).filterNot(directory.exists) shouldBe empty
  }

  test("every acknowledged change is there, and maintain leaves nothing stray") {
    val lakes = Seq(new Lake(Store.LocalDisk), new Lake(new S3.Buckets(versioned = true)))
    val seeded = lives * StepsOfALife
    for (lake <- lakes)
      lake.sql(s"CREATE TABLE events TBLPROPERTIES ('subject' = 'user') AS ${rowsOf(Seq("keep", "delete", "purge"), 0, seeded)}")

    val history = Launch.inTemporaryDirectory { directory =>
      Launch.application(directory)
      val threads = Executors.newCachedThreadPool()
      try Roles.zipWithIndex.map { case (role, index) =>
        val random = new Random(31L * Integer.getInteger("winnow.seed", 1).intValue + index)
        CompletableFuture.supplyAsync(() => (0 until lives).flatMap(live(directory, lakes, role, _, random)), threads)
      }.map(future => Try(future.join())).flatMap(_.get)
      finally threads.shutdown()
    }
    info(history.groupBy(_.outcome).view.mapValues(_.size).mkString("Steps: ", ", ", ""))
    history.map(_.outcome).toSet should (contain("killed") and not contain "failed")

    for ((lake, index) <- lakes.zipWithIndex) {
      SparkSession.setActiveSession(lake.spark)
      val own = history.filter(_.lake == index)
      own.filter(_.outcome == "done").map(_.role).toSet shouldBe Roles.toSet
      lake.rows("SELECT operation FROM events.history") should contain("compact")
      val counts = lake.sql("SELECT user, count(*), count(DISTINCT __time) FROM events GROUP BY 1").collect()
        .map(row => row.getString(0) -> (row.getLong(1), row.getLong(2))).toMap
      all(counts.values) shouldBe ((2L, 2L))
      val initial = for (role <- Set("keep", "delete", "purge"); number <- 0 until seeded) yield user(role, number)
      def users(roles: Set[String], outcome: String) = own.filter(step => roles(step.role) && step.outcome == outcome).map(_.user).toSet
      val doubtful = users(Roles.toSet, "killed")
      counts.keySet -- doubtful shouldBe initial ++ users(Set("append"), "done") -- users(Set("delete", "purge"), "done") -- doubtful
      users(Set("purge"), "done").filter(lake.stores) shouldBe empty

      lake.inCopy(checkView)

      for (subject <- users(Set("purge"), "killed")) lake.job("purge", s"keys => array('$subject'), no_regrets => true")
      val rows = lake.rows("SELECT * FROM events").sorted
      lake.spark.conf.set("spark.sql.catalog.later", classOf[LaterCatalog].getName)
      lake.spark.conf.set("spark.sql.catalog.later.warehouse", lake.table.stripSuffix("/default/events"))
      val before = lake.files
      lake.sql("CALL later.system.maintain('events')").collect()
      // If one of its own commits is a checkpoint of the view, a bucket keeps the pointer that it overwrites until the next sweep.
      val overwritten = (lake.files -- before).filter(_.startsWith(Layout.DELTA_LAST_CHECKPOINT))
      val kept = (lake.files -- overwritten).partition(_.matches("data/deletion_vector_.*|_ledger/.*\\.ledger"))
      kept._2 shouldBe lake.usedFiles
      kept._1.size shouldBe 1 + lake.number("SELECT count_if(deleted_rows > 0) FROM events.segments")
      lake.rows("SELECT * FROM events").sorted shouldBe rows
      lake.rows("SELECT DISTINCT status FROM events.erasures") shouldBe Seq("gone")
    }
  }
}

object CrashSuite {
  val Roles: Seq[String] = Seq("append", "delete", "compact", "purge")
  val StepsOfALife = 20

  final case class Step(role: String, lake: Int, number: Int, outcome: String, millis: Option[Long]) {
    def user: String = CrashSuite.user(role, number)
  }

  def user(role: String, number: Int): String = s"<$role$number>"

  /** Two rows for each user, in two days, so that half a change would show. */
  def rowsOf(roles: Seq[String], from: Int, to: Int): String =
    s"""SELECT timestamp_seconds(1704067200 + day * 86400 + id) AS __time, concat('<', role, id, '>') AS user
       |FROM range($from, $to), explode(array(0, 1)) days(day), explode(array('${roles.mkString("', '")}')) roles(role)""".stripMargin

  private def steps(role: String, printed: String): Seq[Step] =
    printed.linesIterator.map(_.split(' ').toSeq).toSeq.collect {
      case Seq(lake, number) => Step(role, lake.toInt, number.toInt, "killed", None)
      case Seq(lake, number, outcome, millis) => Step(role, lake.toInt, number.toInt, outcome, Some(millis.toLong))
    }
}

/** A month on, when every stray is old enough to sweep. */
class LaterCatalog extends WinnowCatalog {
  override protected def clock(): Clock = Clock.offset(Clock.systemUTC, Duration.ofDays(30))
}

/** Prints each step as it begins, and ends the line once the step is acknowledged or refused. */
object Worker {
  def main(arguments: Array[String]): Unit = {
    val (role, first) = (arguments(0), arguments(1).toInt)
    val spark = SparkSession.builder().config("spark.sql.shuffle.partitions", 1L).getOrCreate()
    spark.sparkContext.setLogLevel("WARN")
    for (number <- first until first + CrashSuite.StepsOfALife; lake <- 0 to 1) {
      val user = CrashSuite.user(role, number)
      val statement = role match {
        case "append" => s"INSERT INTO lake$lake.events ${CrashSuite.rowsOf(Seq(role), number, number + 1)}"
        case "delete" => s"DELETE FROM lake$lake.events WHERE user = '$user'"
        case "compact" => s"CALL lake$lake.system.compact('events')"
        case "purge" => s"CALL lake$lake.system.purge('events', keys => array('$user'), no_regrets => true)"
      }
      // With nothing to do, compaction would use up its steps before the others had begun.
      if (role == "compact") Thread.sleep(1000)
      print(s"$lake $number")
      System.out.flush()
      val start = System.nanoTime
      val failure = Try(spark.sql(statement).collect()).failed.toOption
      failure.foreach(_.printStackTrace())
      val outcome = failure.fold("done")(e => if (e.toString.contains("Nothing was changed; run it again")) "refused" else "failed")
      print(s" $outcome ${(System.nanoTime - start) / 1000000}\n")
      if (outcome == "failed") sys.exit(1)
    }
  }
}
