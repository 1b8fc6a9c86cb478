package dev.winnow.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows that each commit must show. It knows nothing of segments or files. */
final class Model {
  static final int ROWS_OF_A_DAY = 1000;

  private final List<Set<Integer>> commits = new ArrayList<>();
  private final Set<Integer> everDropped = new HashSet<>();
  private final Set<Integer> purged = new HashSet<>();
  private Set<Integer> visible = new HashSet<>();
  private int commitsAtLastKill;
  private int rowsMade;

  List<Integer> newRows(int day, int count) {
    return IntStream.range(0, count).mapToObj(i -> day * ROWS_OF_A_DAY + rowsMade++).toList();
  }

  Set<Integer> someRowsOfAnyCommit(Random random) {
    return new TreeSet<>(commits.get(random.nextInt(commits.size())))
        .stream().filter(row -> random.nextInt(3) == 0).collect(Collectors.toSet());
  }

  Set<Integer> visible() {
    return Set.copyOf(visible);
  }

  Set<Integer> at(int commit) {
    return commits.get(commit);
  }

  long lastCommit() {
    return commits.size() - 1L;
  }

  Set<Integer> purged() {
    return purged;
  }

  boolean mayBeLost(int commit) {
    return commit < commitsAtLastKill;
  }

  /** Notes that the commits up to one show the rows that are visible now. */
  void reach(long commit) {
    while (commits.size() <= commit) {
      commits.add(new HashSet<>(visible));
    }
  }

  void change(Set<Integer> removed, Collection<Integer> added) {
    visible.removeAll(removed);
    visible.addAll(added);
  }

  void overwrite(IntPredicate range, Set<Integer> seen, List<Integer> added) {
    assertThat(visible)
        .as("rows in the range that the overwrite never saw")
        .noneMatch(row -> range.test(row) && !seen.contains(row));
    visible.removeIf(range::test);
    visible.addAll(added);
  }

  void drop(IntPredicate range) {
    visible.stream().filter(range::test).forEach(everDropped::add);
    visible.removeIf(range::test);
  }

  /** Which dropped rows return depends on segments, but no other row may, and none may go. */
  void revive(IntPredicate range, Set<Integer> after) {
    after.stream()
        .filter(row -> range.test(row) && everDropped.contains(row))
        .forEach(visible::add);
  }

  void restore(int commit) {
    visible = new HashSet<>(commits.get(commit));
  }

  void revert(int commit) {
    Set<Integer> before = commits.get(commit - 1);
    Set<Integer> after = commits.get(commit);
    visible.removeIf(row -> after.contains(row) && !before.contains(row));
    before.stream().filter(row -> !after.contains(row)).forEach(visible::add);
  }

  void purge(Set<Integer> rows) {
    purged.addAll(rows);
    Stream.concat(commits.stream(), Stream.of(visible, everDropped))
        .forEach(some -> some.removeAll(rows));
  }

  void killed() {
    commitsAtLastKill = commits.size();
  }
}
