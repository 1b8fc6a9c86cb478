package dev.winnow.druid.catalog;

import dev.winnow.core.StorageException;
import dev.winnow.core.storage.Directory;
import dev.winnow.druid.format.DeepStorage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The deep storages, besides its own, in which a datasource has had files. An erasure may delete
 * the last record that leads to one, so each is also the name of an empty file, until it is empty.
 *
 * @param own the datasource's directory
 * @param recorded the roots of the other storages that its records point into
 */
record FormerStorages(Directory own, String datasource, Set<String> recorded) {
  private static final LocationMarkers MARKERS = new LocationMarkers(DeepStorage.FORMER_STORAGES);

  static FormerStorages of(Directory own, String datasource, Listing listing) {
    return new FormerStorages(
        own,
        datasource,
        listing
            .paths()
            .filter(DeepStorage::isOutside)
            .flatMap(path -> StorageLocation.rootOf(path, datasource).stream())
            .collect(Collectors.toSet()));
  }

  /** The other directories that may hold the datasource's rows. */
  List<Directory> elsewhere() {
    return Stream.concat(
            own.parent().stream().flatMap(FormerStorages::scratch),
            roots().stream().flatMap(this::directories))
        .toList();
  }

  /** Marks each storage that a record points into or that has files, and unmarks the others. */
  void update() {
    List<String> marked = MARKERS.in(own);
    for (String root : roots()) {
      if (!recorded.contains(root) && isEmptied(root)) {
        own.delete(marked.contains(root) ? List.of(MARKERS.pathOf(root)) : List.of());
      } else if (!marked.contains(root)) {
        new DeepStorage(own).mark(MARKERS.pathOf(root));
      }
    }
  }

  /** A datasource that has moved twice has left the first marker in its second storage. */
  private Set<String> roots() {
    Set<String> roots = new TreeSet<>();
    Deque<String> waiting = new ArrayDeque<>(recorded);
    waiting.addAll(MARKERS.in(own));
    while (!waiting.isEmpty()) {
      String root = waiting.remove();
      try {
        Directory directory = own.at(root).child(datasource);
        if (!directory.root().equals(own.root()) && roots.add(root)) {
          waiting.addAll(MARKERS.in(directory));
        }
      } catch (StorageException e) {
        throw new StorageException(
            "Cannot search " + root + ", where " + datasource + " has had files",
            String.valueOf(e.getMessage()).replaceAll("\\.$", ""),
            "Make it reachable. If it is gone for good, delete any records that point there, and "
                + own.resolve(MARKERS.pathOf(root)));
      }
    }
    return roots;
  }

  /** The root must be there: a disk that is not mounted proves nothing. */
  private boolean isEmptied(String root) {
    return own.at(root).exists("")
        && directories(root).allMatch(directory -> new DeepStorage(directory).holdsNoValues());
  }

  private Stream<Directory> directories(String root) {
    return Stream.concat(Stream.of(own.at(root).child(datasource)), scratch(own.at(root)));
  }

  private static Stream<Directory> scratch(Directory root) {
    return DeepStorage.SCRATCH.stream().map(root::child);
  }
}
