package dev.winnow.core.retention;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.Times;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetentionRuleTest {
  private static final long NOW = Times.parse("2024-06-10T09:00");

  /** The days of June from the 7th to the 12th that some rules drop, at 09:00 on the 10th. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          []|
          {'type':'dropForever'}|7 8 9 10 11 12
          [{'type':'loadForever','tieredReplicants':{'hot':0}},{'type':'dropForever'}]|
          [{'type':'loadByPeriod','period':'P1D'},{'type':'dropForever'}]|7 8
          [{'type':'broadcastByPeriod','period':'P1D','includeFuture':false},{'type':'dropForever'}]|7 8 11 12
          [{'type':'loadByInterval','interval':'2024-06-08T23/PT2H'},{'type':'dropForever'}]|7 10 11 12
          [{'type':'dropByInterval','interval':'2024-06-07T01/2024-06-10'}]|8 9
          [{'type':'dropByPeriod','period':'P2D'}]|9 10 11 12
          [{'type':'dropByPeriod','period':'P2D','includeFuture':false}]|9
          [{'type':'dropBeforeByPeriod','period':'PT33H'}]|7 8
          [{'type':'dropBeforeByPeriod','period':'PT34H'},{'type':'broadcastForever'}]|7
          """)
  void matchesAsDruidDoes(String json, String days) {
    List<RetentionRule> rules = RetentionRule.parse(json.replace('\'', '"'));

    assertThat(
            IntStream.rangeClosed(7, 12)
                .filter(
                    day ->
                        RetentionRule.dropping(
                                rules, Interval.parse("2024-06-" + day + "/P1D"), NOW)
                            .isPresent())
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(" ")))
        .isEqualTo(Objects.requireNonNullElse(days, ""));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          [{'type':'dropBeforeByPeriode','period':'P1D'}]|$[0].type|dropBeforeByPeriod
          [{'type':'loadForever'},{'type':'dropByPeriod'}]|$[1].period|missing
          [{'type':'dropForever','period':'P90D'}]|$[0].period|does not support
          [{'type':'loadByPeriod','period':'P1D','includeFutur':false}]|$[0].includeFutur|includeFuture
          [{'type':'loadByPeriod','period':'30 days'}]|$[0].period|ISO 8601
          [{'type':'loadForever',]|$[0].type, line 1|malformed JSON
          """)
  void refusesBadRulesByPath(String json, String path, String cause) {
    assertThatThrownBy(() -> RetentionRule.parse(json.replace('\'', '"')))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(path, cause);
  }
}
