package dev.winnow.jobs.druid;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Times;
import dev.winnow.jobs.druid.expression.TimeFunctions;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Granularities as specs write them: a name, or an object with a period or a duration. */
final class Granularities {
  private Granularities() {}

  static Granularity parse(JsonSpec spec) {
    if (!spec.node().isObject()) {
      return spec.as(name -> Granularity.parse(name, ZoneOffset.UTC));
    }
    String type =
        spec.get("type").oneOf("granularity type", List.of("period", "duration", "all", "none"));
    spec.allowing("type", type, "timeZone", "origin");
    ZoneId zone =
        spec.get("timeZone")
            .optional()
            .map(name -> name.as(TimeFunctions::zone))
            .orElse(ZoneOffset.UTC);
    String origin =
        spec.get("origin")
            .optional()
            .map(time -> "@" + Times.format(time.as(Times::parse)))
            .orElse("");
    return switch (type) {
      case "period" -> spec.get("period").as(period -> Granularity.parse(period + origin, zone));
      case "duration" ->
          Granularity.parse(
              "PT"
                  + BigDecimal.valueOf(spec.get("duration").number(1), 3).toPlainString()
                  + "S"
                  + origin,
              ZoneOffset.UTC);
      default -> Granularity.parse(type, zone);
    };
  }

  /** The table properties that cut chunks by it. */
  static Map<String, String> properties(Granularity granularity) {
    return Map.of(
        TableProperties.GRANULARITY,
        granularity.name(),
        TableProperties.TIME_ZONE,
        granularity.zone().equals(ZoneOffset.UTC) ? "UTC" : granularity.zone().getId());
  }
}
