package dev.winnow.spark.schema;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.KeyedHash;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;

/** A column to strip, or a field inside one, by the fields that lead to it. */
public record StripTarget(List<StructField> path) implements Serializable {
  public StripTarget {
    path = List.copyOf(path);
  }

  /** The table's definition without some columns. */
  public static TableMetadata dropAll(TableState state, List<StripTarget> targets) {
    return MetadataChanges.alter(
        state,
        state.definition().orElseThrow(),
        targets.stream().map(target -> TableChange.deleteColumn(target.names(), false)).toList());
  }

  /** Checks that each named column can be stripped by a method. */
  public static List<StripTarget> resolve(Columns columns, List<String> names, StripMethod method) {
    List<List<StructField>> paths = names.stream().map(columns::path).toList();
    paths.forEach(path -> new StripTarget(path).check(columns, method));
    return outermost(paths);
  }

  /** The fields along some paths, but for those that are inside another. */
  public static List<StripTarget> outermost(List<List<StructField>> paths) {
    List<StripTarget> all = paths.stream().map(StripTarget::new).distinct().toList();
    return all.stream().filter(target -> all.stream().noneMatch(target::isInside)).toList();
  }

  private boolean isInside(StripTarget other) {
    return other.path.size() < path.size() && path.subList(0, other.path.size()).equals(other.path);
  }

  private void check(Columns columns, StripMethod method) {
    String problem = "Cannot strip '" + Columns.dotted(path) + "' by " + method.word();
    DataType type = field().dataType();
    if (path.get(0).name().equals(columns.time().name())) {
      throw new InvalidInputException(
          problem, "it is the time column", "Remove the rows with reindex instead");
    }
    if (!suits(method)) {
      throw new InvalidInputException(
          problem,
          valueType() instanceof StringType
              ? "it has a limited length or a collation"
              : "it is " + type.sql() + ", and the method is for strings and arrays of them",
          "Use null or drop");
    }
    boolean takesNull =
        (type instanceof ArrayType array && method == StripMethod.NETWORK)
            ? array.containsNull()
            : field().nullable();
    if (!takesNull && (method == StripMethod.NULL || method == StripMethod.NETWORK)) {
      throw new InvalidInputException(
          problem,
          "it is NOT NULL",
          "Allow nulls with ALTER TABLE ... ALTER COLUMN ... DROP NOT NULL");
    }
  }

  /** Whether the field's type can hold what a method leaves. */
  public boolean suits(StripMethod method) {
    return method.leavesNothing()
        || (valueType().equals(DataTypes.StringType)
            && CharVarcharUtils.getRawType(field().metadata()).isEmpty());
  }

  private DataType valueType() {
    return field().dataType() instanceof ArrayType array ? array.elementType() : field().dataType();
  }

  private StructField field() {
    return Columns.last(path);
  }

  public int id() {
    return Columns.id(field());
  }

  public String[] names() {
    return path.stream().map(StructField::name).toArray(String[]::new);
  }

  public List<String> storedPath() {
    return path.stream().map(Columns::storedName).toList();
  }

  /** Whether the log says that a method has nothing left to strip from some content. */
  public boolean isStripped(SegmentData content, StripMethod method) {
    return content.provenance().isStripped(id(), path.size() > 1, method);
  }

  /** True for a row whose value the method would change. */
  public Column needs(StripMethod method) {
    Column column = Catalyst.column(names());
    if (method.leavesNothing()) {
      return column.isNotNull();
    }
    return field().dataType() instanceof ArrayType
        ? functions.exists(column, element -> changes(method, element))
        : changes(method, column);
  }

  /** True for a string that hashing or coarsening would change. */
  public static Column changes(StripMethod method, Column text) {
    UDF1<String, Boolean> changes =
        value ->
            value != null
                && !(method == StripMethod.HASH
                    ? KeyedHash.isHashed(value)
                    : value.equals(IpPrefix.of(value)));
    return functions.udf(changes, DataTypes.BooleanType).apply(text);
  }
}
