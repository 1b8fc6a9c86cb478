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

/** The rows that each commit must show. It knows nothing of segments or files. */
final class Model {
  private final List<Set<Integer>> commits = new ArrayList<>();
  private final Set<Integer> everDropped = new HashSet<>();
  private final Set<Integer> everShown = new HashSet<>();
  private final List<IntPredicate> targets = new ArrayList<>();
  private final List<IntPredicate> purged = new ArrayList<>();
  private Set<Integer> visible = new HashSet<>();
  private int commitsAtLastKill;
  private int rowsMade;

  List<Integer> newRows(int day, int count) {
    return IntStream.range(0, count).mapToObj(i -> Rows.of(day, rowsMade++)).toList();
  }

  int rowsMade() {
    return rowsMade;
  }

  Set<Integer> someRowsOfAnyCommit(Random random) {
    return new TreeSet<>(commits.get(random.nextInt(commits.size())))
        .stream().filter(row -> random.nextInt(3) == 0).collect(Collectors.toSet());
  }

  Set<Integer> visible() {
    return Set.copyOf(visible);
  }

  Set<Integer> everShown() {
    return Set.copyOf(everShown);
  }

  Set<Integer> at(long commit) {
    return commit < 0 ? Set.of() : commits.get((int) commit);
  }

  long lastCommit() {
    return commits.size() - 1L;
  }

  /** A purge has begun, and from now on these rows may be there or not. */
  void target(IntPredicate rows) {
    targets.add(rows);
  }

  boolean isTarget(int row) {
    return targets.stream().anyMatch(rows -> rows.test(row));
  }

  /** A purge has said that these rows are gone. */
  void purge(IntPredicate rows) {
    purged.add(rows);
  }

  boolean isPurged(int row) {
    return purged.stream().anyMatch(rows -> rows.test(row));
  }

  /** In order, and without those that a purge may have taken. */
  List<Integer> certain(Collection<Integer> rows) {
    return rows.stream().filter(row -> !isTarget(row)).sorted().toList();
  }

  boolean mayBeLost(int commit) {
    return commit < commitsAtLastKill;
  }

  /** Notes that the next commit shows the rows that are visible now. */
  void commit(List<Integer> shown) {
    commits.add(new HashSet<>(visible));
    everShown.addAll(shown);
  }

  void change(Collection<Integer> removed, Collection<Integer> added) {
    visible.removeAll(removed);
    visible.addAll(added);
  }

  void overwrite(IntPredicate range, Set<Integer> seen) {
    assertThat(certain(visible))
        .as("rows in the range that the overwrite never saw")
        .noneMatch(row -> range.test(row) && !seen.contains(row));
    visible.removeIf(range::test);
  }

  void drop(IntPredicate range) {
    visible.stream().filter(range::test).forEach(everDropped::add);
    visible.removeIf(range::test);
  }

  /** Which dropped rows return depends on segments, but no other row may, and none may go. */
  void revive(IntPredicate range, List<Integer> after) {
    after.stream()
        .filter(row -> range.test(row) && everDropped.contains(row))
        .forEach(visible::add);
  }

  void restore(int commit) {
    visible = new HashSet<>(commits.get(commit));
  }

  /**
   * A row that the commit added may stay only if it has been out of view since, and another commit
   * has brought it back.
   */
  void revert(int commit, List<Integer> shown) {
    Set<Integer> before = commits.get(commit - 1);
    Set<Integer> after = commits.get(commit);
    List<Set<Integer>> since = commits.subList(commit, commits.size());
    visible.removeIf(
        row ->
            after.contains(row)
                && !before.contains(row)
                && (!shown.contains(row) || since.stream().allMatch(rows -> rows.contains(row))));
    before.stream().filter(row -> !after.contains(row)).forEach(visible::add);
  }

  void killed() {
    commitsAtLastKill = commits.size();
  }
}
