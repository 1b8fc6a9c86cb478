package dev.winnow.spark.link;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.ErasureReceipt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The files of another system's table, with the properties, ledgers and receipts of its link. */
final class LinkedState implements TableState {
  private final TableState data;
  private final LogState records;
  private final List<TableMetadata> definitions;
  private final Map<String, Segment> segments = new LinkedHashMap<>();
  private final Map<String, List<Segment>> byFile;

  LinkedState(TableState data, LogState records) {
    this.data = data;
    this.records = records;
    TableMetadata link =
        records
            .definition()
            .orElseThrow(() -> new ConflictException("the table was unlinked meanwhile"));
    TableMetadata own =
        data.definition()
            .orElseThrow(
                () ->
                    new InvalidInputException(
                        "Cannot find its columns",
                        "it has no files",
                        "Run it again once it has some"));
    // A column stays for the properties that name it, though no live file may have it any more.
    TableMetadata revived = withOldColumns(data, own, Columns.of(link));
    TableMetadata all = MetadataChanges.withFieldsOf(data, revived, Columns.of(link).schema());
    List<Integer> vanished =
        Stream.of(Columns.of(all).annotated().fields())
            .skip(Columns.of(revived).names().size())
            .map(Columns::id)
            .toList();
    Map<String, String> properties = new HashMap<>(own.properties());
    properties.putAll(link.properties());
    List<TableMetadata> known = new ArrayList<>(data.definitions());
    if (all.equals(own)) {
      known.remove(known.size() - 1);
    }
    known.add(all.withProperties(properties));
    this.definitions = List.copyOf(known);
    List<StripRecord.Mark> marks = StripRecord.in(link);
    UnaryOperator<ColumnHistory> marking =
        marks.isEmpty() ? history -> history : StripRecord.adding(marks, data);
    for (Segment segment : data.segments()) {
      ColumnHistory history = marking.apply(segment.content().provenance());
      for (int column : vanished) {
        // Any row may have had a value there.
        history = history.after(column, StripMethod.NULL.word(), null);
      }
      segments.put(segment.id(), segment.with(segment.content().with(history)));
    }
    this.byFile = TableState.super.byFile();
  }

  /**
   * Adds those of a link's columns that only old files have, under the ids that they have there.
   */
  private static TableMetadata withOldColumns(TableState data, TableMetadata own, Columns link) {
    StructType schema = Columns.of(own).annotated();
    for (TableMetadata earlier : data.definitions()) {
      for (StructField field : Columns.of(earlier).annotated().fields()) {
        if (earlier.incarnation().equals(own.incarnation())
            && link.find(field.name()).isPresent()
            && Columns.find(schema, field.name()).isEmpty()) {
          schema = schema.add(field);
        }
      }
    }
    return schema.size() == Columns.of(own).names().size() ? own : own.withSchema(schema.json());
  }

  /** The other system's part of a state of a linked table. */
  static TableState dataOf(TableState linked) {
    return ((LinkedState) linked).data;
  }

  boolean isOf(TableState otherData, LogState otherRecords) {
    return data.equals(otherData) && records.commit() == otherRecords.commit();
  }

  @Override
  public String tableId() {
    return records.tableId() + data.tableId();
  }

  @Override
  public String identityOf(String incarnation) {
    return records.definition().orElseThrow().incarnation() + data.identityOf(incarnation);
  }

  @Override
  public String version() {
    return records.version() + " " + data.version();
  }

  @Override
  public List<TableMetadata> definitions() {
    return definitions;
  }

  @Override
  public Collection<Segment> segments() {
    return segments.values();
  }

  @Override
  public Optional<Segment> segment(String id) {
    return Optional.ofNullable(segments.get(id));
  }

  @Override
  public Map<String, List<Segment>> byFile() {
    return byFile;
  }

  @Override
  public String incarnationOf(Segment segment) {
    return data.incarnationOf(segment);
  }

  @Override
  public List<String> incarnationsOf(Segment file) {
    return data.incarnationsOf(file);
  }

  @Override
  public Optional<String> keyFingerprint(String purpose) {
    // The data's first: a secret that was used without the link must not go unnoticed.
    return data.keyFingerprint(purpose).or(() -> records.keyFingerprint(purpose));
  }

  @Override
  public Set<String> condemned() {
    return data.condemned();
  }

  @Override
  public Set<String> namedFiles() {
    return data.namedFiles();
  }

  @Override
  public Optional<String> retiringOperation(Segment segment) {
    return data.retiringOperation(segment);
  }

  @Override
  public Set<String> newerVersionsOf(Segment segment) {
    return data.newerVersionsOf(segment);
  }

  @Override
  public Set<String> unreadableFiles() {
    return data.unreadableFiles();
  }

  @Override
  public Map<String, String> ledgerFiles() {
    return records.ledgerFiles();
  }

  @Override
  public Map<Long, ErasureReceipt> erasures() {
    return records.erasures();
  }
}
