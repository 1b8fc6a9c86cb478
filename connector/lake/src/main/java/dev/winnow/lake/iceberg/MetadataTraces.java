package dev.winnow.lake.iceberg;

import dev.winnow.core.storage.StoredFile;
import dev.winnow.lake.format.Sought;
import dev.winnow.lake.format.TablePaths;
import dev.winnow.lake.format.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileContent;

/**
 * Finds the manifests, delete files and statistics that may keep values which no data file has.
 * {@link TableVersion} says what each search is for.
 */
record MetadataTraces(IcebergVersion version) {
  Set<String> missingFiles() {
    Set<String> partitions =
        version
            .reachable()
            .filter(entry -> version.live.containsKey(entry.path()))
            .map(AvroMetadata.Entry::partition)
            .collect(Collectors.toSet());
    Stream<String> described =
        version.avro.values().stream()
            .flatMap(file -> file.entries().stream())
            .filter(
                entry ->
                    entry.hasBounds()
                        || !(entry.partition().isEmpty() || partitions.contains(entry.partition())))
            .map(AvroMetadata.Entry::path);
    Stream<String> summarised =
        version.avro.values().stream()
            .filter(AvroMetadata::hasSummaries)
            .flatMap(list -> list.manifests().stream());
    return Stream.concat(described, summarised)
        .filter(
            path ->
                !version.listing.containsKey(path)
                    && !version.live.containsKey(path)
                    && !version.avro.containsKey(path))
        .collect(Collectors.toSet());
  }

  /** Position deletes that repeat their rows, unless those are still in a file that is searched. */
  Set<String> unsearchedFiles() {
    return version
        .reachable()
        .filter(entry -> entry.content() == FileContent.POSITION_DELETES.id() && entry.hasBounds())
        .filter(
            entry -> entry.referenced() == null || !version.listing.containsKey(entry.referenced()))
        .map(AvroMetadata.Entry::path)
        .collect(Collectors.toSet());
  }

  List<TableVersion.FileBounds> boundsOf(Set<String> missing) {
    List<StoredFile> places =
        version.avro.entrySet().stream()
            .filter(
                each ->
                    Stream.concat(
                            each.getValue().entries().stream().map(AvroMetadata.Entry::path),
                            each.getValue().manifests().stream())
                        .anyMatch(missing::contains))
            .map(each -> version.listing.get(each.getKey()))
            .filter(Objects::nonNull)
            .toList();
    Map<Integer, String> names = IcebergSchemas.columnsById(version.metadata.schema());
    TablePaths paths = version.format.paths;
    return version.format.tasks.map(
        places,
        place -> {
          Map<String, Set<String>> values = new HashMap<>();
          AvroMetadata.valuesOf(paths, place, missing)
              .forEach(
                  (id, some) ->
                      values
                          .computeIfAbsent(
                              names.getOrDefault(id, "a column"), same -> new HashSet<>())
                          .addAll(some));
          return new TableVersion.FileBounds(place.path(), values);
        });
  }

  /** A deletion vector that some snapshot has goes with its data file. */
  Set<String> statisticsWith(Sought sought) {
    Set<String> vectors =
        version
            .reachable()
            .map(AvroMetadata.Entry::path)
            .filter(StatisticsFiles::isOne)
            .collect(Collectors.toSet());
    Set<String> named = version.statistics().keySet();
    Map<Integer, String> columns = IcebergSchemas.columnsById(version.metadata.schema());
    return version.listing.values().stream()
        .filter(
            file ->
                !sought.values().isEmpty()
                    && file.bytes() > 0
                    && version.format.isMetadata(file.path())
                    && StatisticsFiles.isOne(file.path())
                    && !vectors.contains(file.path()))
        .filter(
            file ->
                named.contains(file.path())
                    || (!version.sharesDirectory() && TablePaths.isInside(file.path())))
        .filter(file -> StatisticsFiles.has(version.format, columns, file, sought))
        .map(StoredFile::path)
        .collect(Collectors.toSet());
  }
}
