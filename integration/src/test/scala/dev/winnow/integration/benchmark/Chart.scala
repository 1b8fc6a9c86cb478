package dev.winnow.integration.benchmark

import java.util.Locale

/** A bar for each engine's time, as a share of the slowest on its line. */
object Chart {
  private val Colours = Seq("#0b6e4f", "#8a94a6", "#c4cad4")
  private val (left, barWidth, barHeight, lineHeight, top) = (210, 380, 11, 46, 40)

  def apply(engines: Seq[String], results: Seq[Work.Timed]): String = {
    def text(x: Int, y: Int, content: String, more: String = "") = s"""<text x="$x" y="$y"$more>$content</text>"""
    def bar(x: Int, y: Int, width: Int, colour: String) = s"""<rect x="$x" y="$y" width="$width" height="$barHeight" fill="$colour"/>"""
    def number(pattern: String, value: Double) = pattern.formatLocal(Locale.ROOT, value)

    val legend = engines.zip(Colours).zipWithIndex.map { case ((name, colour), index) =>
      bar(left + 90 * index, 12, barHeight, colour) + text(left + 90 * index + 16, 22, name)
    }
    val lines = results.sortBy(-_.ratio).zipWithIndex.flatMap { case (timed, line) =>
      val y = top + line * lineHeight
      timed.seconds.zip(Colours).zipWithIndex.map { case ((seconds, colour), index) =>
        val width = (barWidth * seconds / timed.seconds.max).round.toInt
        val barTop = y + index * (barHeight + 1)
        bar(left, barTop, width, colour) + text(left + width + 4, barTop + 9, number("%.2f s", seconds), """ font-size="10"""")
      } :+ text(left - 10, y + 22, timed.work.name, """ text-anchor="end"""") :+
        text(left + barWidth + 110, y + 22, number("%.1f×", timed.ratio), """ text-anchor="end" font-weight="bold"""")
    }
    val (width, height) = (left + barWidth + 120, top + results.size * lineHeight)
    s"""<svg xmlns="http://www.w3.org/2000/svg" width="$width" height="$height" font-family="sans-serif" font-size="13">
       |<rect width="100%" height="100%" fill="white"/>
       |${text(left + barWidth + 110, 22, "Faster peer / Winnow", """ text-anchor="end"""")}
       |${(legend ++ lines).mkString("\n")}
       |</svg>
       |""".stripMargin
  }
}
