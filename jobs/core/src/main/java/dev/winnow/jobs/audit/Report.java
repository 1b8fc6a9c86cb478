package dev.winnow.jobs.audit;

import dev.winnow.core.ByteSize;
import dev.winnow.core.model.Segment;
import dev.winnow.core.time.Times;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.text.StringEscapeUtils;

/**
 * The audit as one page that loads nothing and runs nothing.
 *
 * @param records each table's segments, used or not
 */
record Report(List<AuditJob.Result> results, Map<String, List<Segment>> records, long now) {
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
      <title>Winnow audit</title><style>%s</style>
      <h1>Winnow audit</h1><p>%s</p>
      %s</html>
      """;

  private static final String STYLE =
      """
      body { font: 15px/1.45 system-ui, sans-serif; color: #1d2433; background: #fff; max-width: 940px; margin: 2em auto; padding: 0 1em }
      h2 { border-top: 1px solid #d5d9e0; padding-top: 1em; overflow-wrap: anywhere }
      h3 { margin-bottom: .2em } p { margin-top: 0; color: #566074 }
      h2 span { font-size: 14px; color: #fff; border-radius: 4px; padding: 3px 9px; vertical-align: middle }
      .pass { background: #1b7a43 } .fail { background: #b3261e } .failures { color: #b3261e }
      dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(210px, 1fr)); gap: 12px }
      dt { color: #566074; font-size: 13px } dd { margin: 0; font-weight: 600 }
      svg { width: 100%; height: auto; overflow: visible } svg text { font-size: 12px; fill: #566074 } .axis { stroke: #aab1bf }
      .used { fill: #2563b0 } .replaced { fill: #b9c0cc } .dropped { fill: #e0973a } .killed { fill: #b3261e }
      .band { fill: #dcf1e3 } .inside { fill: #1b7a43 } .outside { fill: #2563b0 }
      """;

  String html() {
    String sections = results.stream().map(this::section).collect(Collectors.joining());
    return PAGE.formatted(STYLE, Times.format(now), sections);
  }

  private String section(AuditJob.Result result) {
    StringBuilder html = new StringBuilder("<h2>" + text(result.table()));
    html.append(
        result.passed()
            ? " <span class=\"pass\">passed</span></h2>\n"
            : " <span class=\"fail\">failed</span></h2>\n");
    html.append(list("failures", result.failures())).append(list("advice", result.advice()));
    List<Segment> segments = records.getOrDefault(result.table(), List.of());
    if (segments.isEmpty()) {
      return html.toString();
    }
    List<Segment> used = segments.stream().filter(Segment::isUsed).toList();
    return html.append("<dl>" + figures(result) + "</dl>\n")
        .append("<h3>Sizes</h3><p>Used segments by size. The band is shaded.</p>\n")
        .append(Charts.histogram(used, result.targetBytes()))
        .append("\n<h3>Versions</h3>")
        .append("<p>The time that each commit's segments cover, newest commit first.</p>\n")
        .append(Charts.timeline(segments))
        .append('\n')
        .toString();
  }

  private static String figures(AuditJob.Result result) {
    String used =
        format("%,d, with %,d rows and %s", result.segments(), result.rows(), size(result.bytes()));
    String sizes =
        String.join(
            ", ", size(result.minBytes()), size(result.medianBytes()), size(result.maxBytes()));
    String band = format("%,d, %,d, %,d", result.inBand(), result.undersized(), result.oversized());
    String rows = format("%,d rows of %.1f B", result.targetRows(), result.bytesPerRow());
    String suggested = " (suggested: " + result.suggestedGranularity() + ")";
    String unused = format("%,d, with %s", result.unusedSegments(), size(result.unusedBytes()));
    String deleted = format("%,d, about %s", result.deletedRows(), size(result.deletedBytes()));
    return figure("Used segments", used)
        + figure("Smallest, median, largest", sizes)
        + figure("In the band, undersized, oversized", band)
        + figure("Target", size(result.targetBytes()) + ", or " + rows)
        + figure("Granularity", result.granularity() + suggested)
        + figure("Unused segments", unused)
        + figure("Deleted rows still stored", deleted);
  }

  private static String size(long bytes) {
    return ByteSize.format(bytes);
  }

  private static String figure(String name, String value) {
    return "<div><dt>" + name + "</dt><dd>" + text(value) + "</dd></div>";
  }

  /** Formats numbers alike in every locale. */
  static String format(String template, Object... values) {
    return String.format(Locale.ROOT, template, values);
  }

  private static String list(String kind, List<String> items) {
    return items.isEmpty()
        ? ""
        : items.stream()
            .map(item -> "<li>" + text(item) + "</li>")
            .collect(Collectors.joining("", "<ul class=\"" + kind + "\">", "</ul>\n"));
  }

  static String text(String plain) {
    return StringEscapeUtils.escapeHtml4(plain);
  }
}
