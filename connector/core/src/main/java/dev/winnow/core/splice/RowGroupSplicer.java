package dev.winnow.core.splice;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SortingColumn;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Writes an edited copy of one row group, each column chunk in the cheapest way that is right. */
final class RowGroupSplicer {
  private final RawFile source;
  private final RowGroup rowGroup;
  private final RowGroupEdit edit;
  private final MessageType schema;
  private final ParquetOutput out;
  private final PageCodecs codecs;
  private final Map<List<String>, ColumnChunk> chunks = new LinkedHashMap<>();

  private RowGroupSplicer(
      RawFile source,
      RowGroup rowGroup,
      RowGroupEdit edit,
      MessageType schema,
      ParquetOutput out,
      PageCodecs codecs) {
    this.source = source;
    this.rowGroup = rowGroup;
    this.edit = edit;
    this.schema = schema;
    this.out = out;
    this.codecs = codecs;
    rowGroup
        .getColumns()
        .forEach(chunk -> chunks.put(chunk.getMeta_data().getPath_in_schema(), chunk));
  }

  /**
   * Appends all of a file's row groups that keep a row.
   *
   * @param schema the copy's, which may lack some of the source's columns and have others
   */
  static void appendAll(
      RawFile source, FileEdit edit, MessageType schema, ParquetOutput out, PageCodecs codecs)
      throws IOException {
    long firstRow = 0;
    for (RowGroup rowGroup : source.footer().stored().getRow_groups()) {
      RowGroupEdit part = new RowGroupEdit(edit, firstRow, rowGroup.getNum_rows());
      if (part.keptRows() > 0) {
        new RowGroupSplicer(source, rowGroup, part, schema, out, codecs).append();
      }
      firstRow += rowGroup.getNum_rows();
    }
  }

  private void append() throws IOException {
    List<WrittenChunk> written = new ArrayList<>();
    for (ColumnDescriptor column : schema.getColumns()) {
      ColumnChunk chunk = chunks.get(List.of(column.getPath()));
      Optional<FileEdit.Numbering> numbering = edit.numberingOf(column.getPath());
      if (numbering.isPresent()) {
        written.add(numbered(column, chunk, numbering.get()));
      } else if (chunk == null) {
        written.add(missing(column));
      } else {
        WrittenChunk copy = edited(column, chunk);
        copy.meta().setKey_value_metadata(chunk.getMeta_data().getKey_value_metadata());
        written.add(copy);
      }
    }
    out.endRowGroup(
        source.origin() == Origin.WINNOW ? DeltaPolicy.withSafeIndexes(written) : written,
        edit.keptRows(),
        sortOrder());
  }

  private WrittenChunk numbered(
      ColumnDescriptor column, @Nullable ColumnChunk chunk, FileEdit.Numbering numbering)
      throws IOException {
    ChunkFormat format = formatOf(column, chunk == null ? rowGroup.getColumns().get(0) : chunk);
    return new ChunkEncoder(format, null, out)
        .numbered(chunk == null ? null : source.chunk(format, chunk, edit.rows()), numbering, edit);
  }

  private WrittenChunk edited(ColumnDescriptor column, ColumnChunk chunk) throws IOException {
    String[] path = column.getPath();
    ChunkFormat format = formatOf(column, chunk);
    List<FileEdit.Change> changes = edit.changesOf(path);
    ColumnDescriptor before = source.footer().schema().getColumnDescription(path);
    boolean isRetyped =
        before.getMaxDefinitionLevel() != column.getMaxDefinitionLevel()
            || Promotion.isNeeded(before.getPrimitiveType(), column.getPrimitiveType());
    if (!isRetyped
        && edit.removed().isEmpty()
        && changes.isEmpty()
        && !edit.reencodes(path)
        && !mayHoldOthersValues(format, chunk)) {
      return ChunkCopy.write(source, column, chunk, out);
    }
    if (edit.blanksEveryRow(path)) {
      boolean hasBloomFilter = chunk.getMeta_data().isSetBloom_filter_offset();
      return ChunkEncoder.nulls(format, edit.keptRows(), out)
          .finish(hasBloomFilter ? SegmentEncoding.bloomFilter(0) : null);
    }
    BloomFilter old = source.bloomFilter(chunk);
    BloomFilter bloomFilter = old == null ? null : new BlockSplitBloomFilter(old.getBitsetSize());
    StoredChunk stored =
        source.chunk(isRetyped ? formatOf(before, chunk) : format, chunk, edit.rows());
    if (isRetyped || changes.size() > 1 || !changes.stream().allMatch(this::blanksWholeRows)) {
      return new ChunkEncoder(format, bloomFilter, out)
          .copy(
              stored,
              Relaxation.levels(source.footer().schema(), schema, path),
              Promotion.between(before.getPrimitiveType(), column.getPrimitiveType()),
              edit.removed(),
              chunkChanges(column, changes));
    }
    ChunkEdit chunkEdit = ChunkEdit.removing(edit.removed());
    for (FileEdit.Change blank : changes) {
      int nullLevel = schema.getMaxDefinitionLevel(blank.path().toArray(String[]::new)) - 1;
      chunkEdit = chunkEdit.blanking(edit.rowsOf(blank), nullLevel);
    }
    return new ChunkSplicer(
            stored,
            source.origin(),
            edit.reencodes(path) ? chunkEdit.thorough() : chunkEdit,
            out,
            bloomFilter)
        .splice();
  }

  /**
   * Whether a dictionary has entries that no row uses, which may be those that other row groups
   * lose.
   */
  private boolean mayHoldOthersValues(ChunkFormat format, ColumnChunk chunk) throws IOException {
    if (source.origin() != Origin.OTHER || !edit.takesFromColumn(format.column().getPath())) {
      return false;
    }
    StoredChunk stored = source.chunk(format, chunk, edit.rows());
    return stored.dictionaryPage().isPresent()
        && DictionaryUse.survey(stored, ChunkEdit.removing(edit.removed())).hasDoubts();
  }

  /** Whether a change leaves one null for a row, which can be done page by page. */
  private boolean blanksWholeRows(FileEdit.Change change) {
    return change instanceof FileEdit.Blank
        && schema.getMaxRepetitionLevel(change.path().toArray(String[]::new)) == 0;
  }

  /** A missing field's levels must agree with its nearest sibling's on their common ancestors. */
  private WrittenChunk missing(ColumnDescriptor column) throws IOException {
    ToIntFunction<List<String>> shared =
        path -> Arrays.mismatch(path.toArray(String[]::new), column.getPath());
    List<String> relative = Collections.max(chunks.keySet(), Comparator.comparingInt(shared));
    String[] parent = Arrays.copyOf(column.getPath(), shared.applyAsInt(relative));
    ChunkFormat format = ChunkFormat.ofSegment(column, codecs.of(SegmentEncoding.CODEC));
    if (parent.length == 0) {
      return ChunkEncoder.nulls(format, edit.keptRows(), out).finish(null);
    }
    List<FileEdit.Change> blanks =
        edit.changesOf(parent).stream().filter(FileEdit.Blank.class::isInstance).toList();
    return new ChunkEncoder(format, null, out)
        .nullsBeside(
            neighbour(relative),
            edit.removed(),
            chunkChanges(column, blanks),
            schema.getMaxRepetitionLevel(parent),
            schema.getMaxDefinitionLevel(parent));
  }

  private ChunkChanges chunkChanges(ColumnDescriptor column, List<FileEdit.Change> changes)
      throws IOException {
    return new ChunkChanges(schema, column, edit, changes, leaf -> neighbour(leaf).values());
  }

  private StoredChunk neighbour(List<String> leaf) throws IOException {
    ColumnChunk chunk = requireNonNull(chunks.get(leaf));
    ColumnDescriptor column =
        source.footer().schema().getColumnDescription(leaf.toArray(String[]::new));
    return source.neighbour(formatOf(column, chunk), chunk, edit.rows());
  }

  private ChunkFormat formatOf(ColumnDescriptor column, ColumnChunk chunk) {
    return ChunkFormat.of(column, chunk, source.footer(), codecs);
  }

  /** The rows stay sorted by the columns before the first one that changes or goes. */
  private List<SortingColumn> sortOrder() {
    List<SortingColumn> kept = new ArrayList<>();
    if (rowGroup.isSetSorting_columns()) {
      List<List<String>> before = List.copyOf(chunks.keySet());
      List<List<String>> after = schema.getPaths().stream().map(List::of).toList();
      for (SortingColumn column : rowGroup.getSorting_columns()) {
        int old = column.getColumn_idx();
        int index = old < 0 || old >= before.size() ? -1 : after.indexOf(before.get(old));
        if (index < 0 || !edit.changesOf(before.get(old).toArray(String[]::new)).isEmpty()) {
          break;
        }
        kept.add(column.deepCopy().setColumn_idx(index));
      }
    }
    return kept;
  }
}
