package dev.winnow.integration.benchmark

import java.nio.channels.FileChannel
import java.nio.file.{Files, Path, StandardOpenOption}

import scala.util.Using

import dev.winnow.integration.Launch
import dev.winnow.integration.benchmark.Harness._

/** Winnow beside Delta and Iceberg on one Spark. */
object Peers {

  /** Takes `peers` or `wikipedia`, a number of rows, and then words that pick the work by its name. */
  def main(arguments: Array[String]): Unit = withSpark { (spark, directory) =>
    val isWikipedia = arguments(0) == "wikipedia"
    def data(rows: Long) = if (isWikipedia) Data.wikipedia(spark, rows) else Data.events(rows)
    val engines = Seq(new Engine.Winnow(spark, directory), new Engine.Delta(spark, directory), new Engine.Iceberg(spark, directory))
    val words = arguments.drop(2).toSeq
    Work.measure(spark, data(WarmUpRows), engines, work => if (work.isQuick) 3 else 1, words).foreach(_ => ())

    val full = data(arguments.lift(1).fold(if (isWikipedia) 2000000L else 4000000L)(_.toLong))
    header(s"Seconds, ${full.rows} rows" +: engines.map(_.name) :+ "Faster peer / Winnow" :+ "Target": _*)
    val results = Work.measure(spark, full, engines, work => if (work.isQuick) 9 else 3, words).tapEach { timed =>
      row(timed.work.name +: timed.seconds.map(time => f"$time%.2f") :+ f"${timed.ratio}%.1f" :+ timed.work.target: _*)
      if (timed.work.name == Work.Load) {
        val bytes = engines.map(_.stored.map(Files.size).sum.toDouble)
        row("Megabytes stored" +: bytes.map(size => f"${size / 1e6}%.1f") :+ f"${bytes.tail.min / bytes.head}%.2f" :+ "0.91": _*)
        val shuffled = Work.measure(spark, full, Seq(new Engine.Winnow(spark, directory, shuffles = true)), _ => 1, Seq(Work.Load))
        row("Load with Winnow's default shuffle, once", f"${shuffled.next().seconds.head}%.2f", "", "", "", "")
        row("Copy Winnow's files", f"${median((1 to 5).map(_ => copy(engines.head.stored, directory)))}%.2f", "", "", "", "")
      }
    }.toSeq
    val chart = Files.writeString(Launch.root.resolve(s"integration/target/benchmark/${arguments(0)}.svg"), Chart(engines.map(_.name), results))
    println(s"\nThe chart is in $chart")
  }

  /** The least that rewriting every file can take. The copies are synced, as Winnow's files are. */
  private def copy(files: Seq[Path], directory: Path): Double = {
    val copies = files.map(file => directory.resolve(file.getFileName))
    try seconds(files.zip(copies).foreach { case (from, to) =>
      Using.resource(FileChannel.open(Files.copy(from, to), StandardOpenOption.WRITE))(_.force(true))
    })
    finally copies.foreach(Files.delete)
  }
}
