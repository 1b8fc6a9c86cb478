package dev.winnow.lake.iceberg;

import dev.winnow.core.StorageException;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.Parallel;
import dev.winnow.lake.format.ParquetRecords;
import dev.winnow.lake.format.TablePaths;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericDeleteFilter;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PartitionUtil;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the positions that a live file's deletes hide, with Iceberg's own readers, once for each
 * set of deletes.
 */
final class DeletedRows {
  private final TablePaths paths;
  private final Parallel tasks;
  private final Map<List<String>, RoaringBitmap> known = new HashMap<>();

  DeletedRows(TablePaths paths, Parallel tasks) {
    this.paths = paths;
    this.tasks = tasks;
  }

  void load(Table table, Schema columns, Collection<FileScanTask> files) {
    List<FileScanTask> unread =
        files.stream()
            .filter(
                file ->
                    !file.deletes().isEmpty()
                        && file.file().format() == FileFormat.PARQUET
                        && !known.containsKey(key(file)))
            .toList();
    if (!unread.isEmpty()) {
      requireIntactDeletes(unread);
      Table copy = SerializableTable.copyOf(table);
      List<RoaringBitmap> read = tasks.map(unread, file -> read(copy, columns, file));
      IntStream.range(0, unread.size()).forEach(i -> known.put(key(unread.get(i)), read.get(i)));
    }
  }

  /** Iceberg's readers check no page's checksum, so damage could have them hide the wrong rows. */
  private void requireIntactDeletes(List<FileScanTask> files) {
    Directory root = paths.root();
    List<StoredFile> deletes =
        files.stream()
            .flatMap(file -> file.deletes().stream())
            .filter(file -> file.format() == FileFormat.PARQUET)
            .map(
                file ->
                    new StoredFile(
                        paths.relative(new Path(file.location())), file.fileSizeInBytes(), 0))
            .filter(file -> !TablePaths.isElsewhere(file.path()))
            .distinct()
            .toList();
    int damaged = tasks.map(deletes, file -> ParquetRecords.isDamaged(root, file)).indexOf(true);
    if (damaged >= 0) {
      throw StorageException.damaged(
          root.resolve(deletes.get(damaged).path()),
          "its pages cannot be read, so it is unknown which rows it deletes");
    }
  }

  RoaringBitmap in(FileScanTask file) {
    return known.getOrDefault(key(file), new RoaringBitmap());
  }

  private static List<String> key(FileScanTask file) {
    return Stream.concat(
            Stream.of(file.file().location()),
            file.deletes().stream().map(DeleteFile::location).sorted())
        .toList();
  }

  private static RoaringBitmap read(Table table, Schema columns, FileScanTask file) {
    GenericDeleteFilter deletes =
        new GenericDeleteFilter(
            table.io(), file, columns, new Schema(MetadataColumns.ROW_POSITION));
    RoaringBitmap hidden = new RoaringBitmap();
    if (deletes.hasPosDeletes()) {
      deletes.deletedRowPositions().forEach(position -> hidden.add((int) position));
    }
    if (deletes.hasEqDeletes()) {
      Schema read = deletes.requiredSchema();
      Map<Integer, ?> constants =
          PartitionUtil.constantsMap(file, IdentityPartitionConverters::convertConstant);
      Parquet.ReadBuilder reader =
          Parquet.read(table.io().newInputFile(file.file()))
              .project(read)
              .createReaderFunc(
                  stored -> GenericParquetReaders.buildReader(read, stored, constants));
      Optional.ofNullable(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING))
          .map(NameMappingParser::fromJson)
          .ifPresent(reader::withNameMapping);
      Predicate<Record> stays = deletes.eqDeletedRowFilter();
      try (CloseableIterable<Record> rows = reader.build()) {
        for (Record row : rows) {
          if (!stays.test(row)) {
            hidden.add(Math.toIntExact((Long) row.getField(MetadataColumns.ROW_POSITION.name())));
          }
        }
      } catch (IOException e) {
        throw new StorageException("Cannot read " + file.file().location(), e);
      }
    }
    hidden.remove(file.file().recordCount(), 1L << Integer.SIZE);
    hidden.runOptimize();
    return hidden;
  }

  /**
   * Writes a file of position deletes, or a deletion vector, that hides the same rows of one data
   * file.
   */
  DeleteFile restate(Table table, int formatVersion, FileScanTask file) {
    String path = file.file().location();
    OutputFileFactory outputs =
        OutputFileFactory.builderFor(table, 0, 0)
            .format(formatVersion > 2 ? FileFormat.PUFFIN : FileFormat.PARQUET)
            .build();
    try {
      if (formatVersion > 2) {
        BaseDVFileWriter vector = new BaseDVFileWriter(outputs, any -> null);
        try (vector) {
          in(file)
              .forEach(
                  (int position) -> vector.delete(path, position, file.spec(), file.partition()));
        }
        return vector.result().deleteFiles().get(0);
      }
      PositionDeleteWriter<Record> positions =
          new GenericFileWriterFactory.Builder(table)
              .deleteFileFormat(FileFormat.PARQUET)
              .build()
              .newPositionDeleteWriter(
                  file.spec().isUnpartitioned()
                      ? outputs.newOutputFile()
                      : outputs.newOutputFile(file.spec(), file.partition()),
                  file.spec(),
                  file.partition());
      try (positions) {
        in(file)
            .forEach(
                (int position) ->
                    positions.write(PositionDelete.<Record>create().set(path, position)));
      }
      return positions.toDeleteFile();
    } catch (IOException e) {
      throw new StorageException("Cannot write the deletes of " + path, e);
    }
  }
}
