package dev.winnow.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random histories with storage faults, held against a list of rows. Set {@code winnow.histories}
 * to run more of them.
 */
class HistoryTest extends JobTest {
  private static final int STEPS = 20;
  private static final List<String> KINDS = List.of("standard", "keyed", "ring");
  private static final int CAPACITY = 15;

  private final Set<String> purged = new HashSet<>();
  private Random random;
  private String kind;
  private int nextId;

  /** In order of arrival. */
  private List<Event> model = List.of();

  private record Event(int hour, int id, String user, String note) {
    String sql() {
      return "(timestamp_seconds(%d), %d, '%s', '%s')"
          .formatted(1704067200 + hour * 3600, id, user, note);
    }

    @Override
    public String toString() {
      return hour + "," + id + "," + user + "," + note;
    }
  }

  /** A statement, and the rows that it must leave. */
  private record Step(String statement, List<Event> after) {}

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("winnow.histories", KINDS.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noRowIsLostDoubledOrBroughtBack(int seed) {
    random = new Random(seed);
    kind = KINDS.get(seed % KINDS.size());
    sql(
        "CREATE TABLE events (__time TIMESTAMP, id INT, user STRING, note STRING) TBLPROPERTIES"
            + " ('subject' = 'user', 'kill.buffer-period' = 'P2D', 'kind' = '"
            + kind
            + "'"
            + Map.of("keyed", ", 'key' = 'id'", "ring", ", 'ring.capacity' = '" + CAPACITY + "'")
                .getOrDefault(kind, "")
            + ")");
    List<String> done = new ArrayList<>();
    for (int i = 0; i < STEPS; i++) {
      CLOCK.advance(Duration.ofHours(random.nextInt(30)));
      Step step = model.size() < 5 ? insert() : step();
      done.add(step.statement());
      boolean failed = runWithFault(step.statement());
      if (failed && step.statement().contains("purge")) {
        sql(step.statement());
      } else if (failed && actual().equals(text(model))) {
        continue;
      }
      model = step.after();
      assertThat(actual()).as(String.join(";\n", done)).isEqualTo(text(model));
      purged.forEach(user -> assertThat(stored(user)).as(user + " after " + done).isFalse());
    }

    // Strays are judged by their files' times, which are by the real clock.
    CLOCK.set("2200-01-01T00:00:00Z");
    call("maintain", "");
    CLOCK.advance(Duration.ofDays(30));
    call("maintain", "");
    assertThat(actual()).isEqualTo(text(model));
    assertThat(call("audit", "")).containsEntry("passed", true);
    assertThat(
            dataFiles("events").stream()
                .mapToLong(file -> spark.read().parquet(file.toString()).count())
                .sum())
        .as("rows in storage")
        .isEqualTo(model.size());
  }

  /** In one run of three, a storage call fails, and in half of those so does every later one. */
  private boolean runWithFault(String statement) {
    AtomicInteger left =
        new AtomicInteger(random.nextInt(3) == 0 ? 1 + random.nextInt(10) : Integer.MAX_VALUE);
    boolean dies = random.nextBoolean();
    FaultyFileSystem.on(
        (call, path) -> {
          boolean writes = call != Call.OPEN && call != Call.READ_LOG;
          if ((writes && left.decrementAndGet() == 0) || (dies && left.get() <= 0)) {
            throw new IOException("injected");
          }
        });
    Throwable failure = catchThrowable(() -> sql(statement).collect());
    FaultyFileSystem.reset();
    if (left.get() > 0) {
      assertThat(failure).as(statement).isNull();
    }
    return failure != null;
  }

  private Step step() {
    int rest = random.nextInt(4);
    String some = "id % 4 = " + rest;
    Predicate<Event> isSome = event -> event.id() % 4 == rest;
    int day = random.nextInt(3);
    String interval = "interval => '2024-01-0" + (day + 1) + "/P1D'";
    return switch (random.nextInt(11)) {
      case 0 -> new Step("DELETE FROM events WHERE " + some, without(isSome));
      case 1 -> job("reindex", "remove => '" + some + "'", without(isSome));
      case 2 -> job("mark_unused", interval, without(event -> event.hour() / 24 == day));
      case 3 -> job("compact", "", model);
      case 4 -> job("maintain", "", model);
      case 5 -> job("kill", "buffer_period => 'PT0S'", model);
      case 6 ->
          job(
              "strip",
              "columns => 'note', " + interval,
              model.stream()
                  .map(
                      event ->
                          event.hour() / 24 == day
                              ? new Event(event.hour(), event.id(), event.user(), null)
                              : event)
                  .toList());
      case 7 -> {
        String user = model.get(random.nextInt(model.size())).user();
        purged.add(user);
        yield job(
            "purge",
            "keys => array('" + user + "'), no_regrets => true",
            without(event -> event.user().equals(user)));
      }
      default -> insert();
    };
  }

  private static Step job(String name, String arguments, List<Event> after) {
    return new Step(
        "CALL system."
            + name
            + "(table => 'events'"
            + (arguments.isEmpty() ? "" : ", " + arguments)
            + ")",
        after);
  }

  private Step insert() {
    List<Event> batch =
        random
            .ints(0, 72)
            .distinct()
            .limit(1 + random.nextInt(9))
            .sorted()
            .mapToObj(
                hour ->
                    new Event(
                        hour,
                        kind.equals("keyed") ? random.nextInt(30) : nextId++,
                        "user" + (char) ('A' + random.nextInt(20)),
                        "n" + hour))
            .toList();
    List<Event> after = new ArrayList<>(model);
    for (Event event : batch) {
      if (!purged.contains(event.user())) {
        after.removeIf(old -> old.id() == event.id());
        after.add(event);
      }
    }
    return new Step(
        "INSERT INTO events VALUES "
            + batch.stream().map(Event::sql).collect(Collectors.joining(", ")),
        kind.equals("ring")
            ? after.subList(Math.max(0, after.size() - CAPACITY), after.size())
            : after);
  }

  private List<Event> without(Predicate<Event> gone) {
    return model.stream().filter(gone.negate()).toList();
  }

  private List<String> actual() {
    return rows("SELECT (unix_seconds(__time) - 1704067200) DIV 3600, id, user, note FROM events");
  }

  private static List<String> text(List<Event> events) {
    return events.stream().map(Event::toString).sorted().toList();
  }
}
