package dev.winnow.jobs.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded histories of one column, of every kind of type. SELECT, delete, purge and verify must
 * agree on its rows, and neither gone nor clean may be said while the bytes hold one. {@code
 * -Dwinnow.agreements=N} runs more.
 */
class AgreementTest extends JobTest {
  /**
   * A type, with one value to ask for and others that are nearly it.
   *
   * @param spellings literals, of any type, that a query takes for the value
   */
  private record Kind(String type, List<String> values, List<String> spellings) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind(
              "STRING",
              List.of("'kim'", "'Kim'", "'kim '"),
              List.of("X'6B696D'", "concat('k', 'im')")),
          new Kind("CHAR(5)", List.of("'ab'", "'abc'", "' ab'"), List.of("'ab '")),
          new Kind(
              "STRING COLLATE UTF8_LCASE", List.of("'Kim'", "'kimi'", "'lee'"), List.of("'KIM'")),
          new Kind(
              "DECIMAL(20, 2)", List.of("1.50", "1.51", "15"), List.of("1.5", "1.500", "'1.5'")),
          new Kind("BINARY", List.of("X'FF00'", "X'FE00'", "X'FF'"), List.of()),
          new Kind(
              "TIMESTAMP",
              List.of(
                  "TIMESTAMP '2024-11-03 06:30:00Z'",
                  "TIMESTAMP '2024-11-03 05:30:00Z'",
                  "TIMESTAMP '2024-11-03 06:30:00.000001Z'"),
              List.of("'2024-11-03 01:30:00-05:00'")),
          new Kind(
              "TIMESTAMP_NTZ",
              List.of("TIMESTAMP_NTZ '2024-03-10 02:30:00'", "TIMESTAMP_NTZ '2024-03-10 03:30:00'"),
              List.of("'2024-03-10 02:30:00'")),
          new Kind(
              "DATE",
              List.of("DATE '1582-10-10'", "DATE '1582-10-15'", "DATE '1582-10-20'"),
              List.of("'1582-10-10'")),
          new Kind(
              "BIGINT",
              List.of("9007199254740993L", "9007199254740992L", "7L"),
              List.of("'9007199254740993'", "9007199254740993BD")),
          new Kind(
              "DOUBLE", List.of("double('-0.0')", "double('NaN')", "1e-300"), List.of("0", "0.0")),
          new Kind(
              "STRING",
              List.of("'kim@example.org'", "'kim@example.org.uk'", "'lee@example.org'"),
              List.of()));

  private enum Shape {
    FLAT("%s", "%s", "%s = %s"),
    IN_STRUCT("STRUCT<k: INT, v: %s>", "named_struct('k', 1, 'v', %s)", "%s.v = %s"),
    IN_ARRAY(
        "ARRAY<STRUCT<v: %s>>", "array(named_struct('v', %s))", "exists(%s, item -> item.v = %s)");

    final String type;
    final String value;
    final String test;

    Shape(String type, String value, String test) {
      this.type = type;
      this.value = value;
      this.test = test;
    }
  }

  private Random random;
  private Kind kind;
  private Shape shape;
  private String name = "c0";
  private int next;
  private boolean mayDoubt;
  private boolean isHashed;
  private final List<String> steps = new ArrayList<>();

  /** The rows that were written with the value, and those of them whose column has been dropped. */
  private final Set<Integer> holders = new TreeSet<>();

  private final Set<Integer> dropped = new TreeSet<>();

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("winnow.agreements", 2 * KINDS.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void allAgree(int seed) {
    random = new Random(seed * 7919L);
    kind = KINDS.get(seed % KINDS.size());
    // A query does not pad a CHAR that is inside something else.
    shape =
        seed < KINDS.size() || kind.type.startsWith("CHAR")
            ? Shape.FLAT
            : pick(List.of(Shape.values()));
    spark.conf().set("spark.sql.session.timeZone", "America/New_York");
    spark.conf().set("spark.sql.datetime.java8API.enabled", random.nextBoolean());
    create("id INT, mark STRING, c0 " + shape.type.formatted(kind.type), "");
    insertRows();
    for (int step = 0; step < 4; step++) {
      change();
    }

    String value = kind.values.get(0);
    String literal = pick(Stream.concat(Stream.of(value), kind.spellings.stream()).toList());
    String predicate = shape.test.formatted(name, literal);
    Set<Integer> selected = ids(predicate);
    String request = where(predicate);
    int form = random.nextInt(3);
    if (form == 0 && shape == Shape.FLAT) {
      sql(
          "CREATE TEMP VIEW asked AS SELECT "
              + (literal.startsWith("X'6B") ? literal : value)
              + " AS "
              + name);
      request = "keys => 'asked'";
    } else if (form == 1 && shape == Shape.FLAT && !kind.type.startsWith("CHAR")) {
      request = where(name + " IN (SELECT CAST(" + value + " AS " + kind.type + "))");
    }
    boolean isBlind = isHashed && form == 2 && random.nextBoolean();
    if (isBlind) {
      request =
          where(
              shape
                  .test
                  .replace("%s.v", "concat(%s.v)")
                  .replace("%s =", "concat(%s) =")
                  .formatted(name, value));
    } else if (isHashed) {
      selected.addAll(
          ids("true").stream()
              .filter(id -> holders.contains(id) && !dropped.contains(id))
              .toList());
    }
    check(request, selected, isBlind);
  }

  private void check(String request, Set<Integer> selected, boolean isBlind) {
    String story = kind.type + " " + shape + " " + steps + " " + request;
    Set<Integer> others = ids("true");
    others.removeAll(selected);
    assertThat(selected).as(story).isSubsetOf(holders);

    assertThat(call("verify", request))
        .as(story)
        .containsEntry("visible_rows", (long) selected.size());
    long before = commits() - 1;
    sql("CALL winnow.system.delete('events', " + request + ")");
    assertThat(ids("true")).as(story).isEqualTo(others);
    call("restore", "commit => " + before);
    Map<String, Object> purged = purge(request);
    assertThat(ids("true")).as(story).isEqualTo(others);

    boolean isGone = purged.get("status").equals("gone");
    assertThat(call("verify", request))
        .as(story)
        .containsEntry("status", isGone ? "clean" : "inconclusive");
    assertThat(isGone || mayDoubt || isBlind)
        .as(story + " is incomplete for no reason: " + reasons(purged))
        .isTrue();
    if (!isGone && !isBlind) {
      assertThat(purge(request + ", include_uncertain => true"))
          .as(story)
          .containsEntry("status", "gone");
      // A row whose column was dropped has other copies, which lack the value.
      holders.removeAll(dropped);
      others.removeAll(dropped);
      assertThat(ids("true")).as(story).containsAll(others);
    }
    if (isGone || !isBlind) {
      String bytes = Bytes.everythingUnder(directory("events"));
      assertThat(holders.stream().filter(id -> bytes.contains(mark(id)))).as(story).isEmpty();
    }
  }

  private void change() {
    switch (random.nextInt(8)) {
      case 0 -> step("ALTER TABLE events RENAME COLUMN " + name + " TO " + rename());
      case 1 -> {
        step("ALTER TABLE events DROP COLUMN " + name);
        step("ALTER TABLE events ADD COLUMN " + name + " " + shape.type.formatted(kind.type));
        dropped.addAll(holders);
        mayDoubt = true;
        insertRows();
      }
      case 2 -> step("CREATE OR REPLACE TABLE events AS SELECT * FROM events");
      case 3 -> {
        step(
            "CREATE OR REPLACE TABLE events AS SELECT __time, id, mark, "
                + name
                + " AS "
                + rename()
                + " FROM events");
        mayDoubt = true;
      }
      case 4 -> {
        if (kind.type.equals("STRING") && shape != Shape.IN_ARRAY) {
          step(
              "CALL winnow.system.strip('events', method => 'hash', columns => '"
                  + name
                  + (shape == Shape.FLAT ? "" : ".v")
                  + "')");
          isHashed = true;
        }
        kill();
      }
      case 5 -> {
        insertRows();
        step("CALL winnow.system.compact('events')");
      }
      case 6 -> step("DELETE FROM events WHERE id = " + random.nextInt(next));
      default -> insertRows();
    }
  }

  /** After it, a dropped column's values may or may not be stored. */
  private void kill() {
    step("CALL winnow.system.kill('events', buffer_period => 'PT0S')");
    holders.removeAll(dropped);
  }

  private void step(String statement) {
    steps.add(statement);
    sql(statement);
  }

  private String rename() {
    name = "c" + (steps.size() + 1);
    return name;
  }

  private void insertRows() {
    holders.add(next);
    steps.add("INSERT");
    insert(
        kind.values.stream()
            .map(value -> next + ", '" + mark(next++) + "', " + shape.value.formatted(value))
            .toArray(String[]::new));
  }

  private static String mark(int id) {
    return "row-" + id + "-mark";
  }

  private Set<Integer> ids(String predicate) {
    return rows("SELECT id FROM events WHERE " + predicate).stream()
        .map(Integer::valueOf)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private <E> E pick(List<E> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
