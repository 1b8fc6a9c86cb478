package dev.winnow.druid.segment;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.druid.segment.AutoTypeColumnIndexer;
import org.apache.druid.segment.AutoTypeColumnMerger;
import org.apache.druid.segment.IndexSpec;
import org.apache.druid.segment.IndexableAdapter;
import org.apache.druid.segment.column.ColumnDescriptor;
import org.apache.druid.segment.column.ColumnType;
import org.apache.druid.segment.nested.NestedCommonFormatColumnFormatSpec;
import org.apache.druid.segment.writeout.SegmentWriteOutMedium;

/**
 * Writes an {@code auto} or {@code json} column. Its dictionaries and its list of fields are
 * rebuilt from the rows, so they keep no removed value.
 */
final class AutoColumnWriter {
  private AutoColumnWriter() {}

  static ColumnDescriptor write(
      ColumnFormat format,
      int rows,
      ColumnValues values,
      IndexSpec spec,
      SegmentWriteOutMedium medium,
      File scratch)
      throws IOException {
    boolean isJson = format.type().equals(ColumnFormat.JSON);
    // With no value to go by, Druid would take any column for strings.
    boolean keepsType =
        format.is(ColumnFormat.Trait.CAST)
            || IntStream.range(0, rows).allMatch(row -> values.get(row) == null);
    ColumnType cast = keepsType && !isJson ? format.columnType() : null;
    var formatSpec = NestedCommonFormatColumnFormatSpec.getEffectiveFormatSpec(null, spec);
    AutoTypeColumnIndexer indexer = new AutoTypeColumnIndexer(format.name(), cast, formatSpec);
    for (int row = 0; row < rows; row++) {
      indexer.processRowValsToUnsortedEncodedKeyComponent(values.get(row), true);
    }
    var found =
        new IndexableAdapter.NestedColumnMergable(
            indexer.getSortedValueLookups(),
            indexer.getFieldTypeInfo(),
            isJson || indexer.getLogicalType().equals(ColumnType.NESTED_DATA),
            indexer.isConstant(),
            indexer.getConstantValue());
    AutoTypeColumnMerger merger =
        new AutoTypeColumnMerger(
            format.name(), format.name(), cast, formatSpec, medium, scratch, medium.getCloser());
    merger.writeMergedValueDictionary(List.of(offering(found)));
    SingleValueSelector cell = new SingleValueSelector();
    for (int row = 0; row < rows; row++) {
      merger.processMergedRow(cell.holding(values.get(row)));
    }
    return merger.makeColumnDescriptor();
  }

  /** A stub of the adapter that Druid's merger takes, with the one method that it calls. */
  private static IndexableAdapter offering(IndexableAdapter.NestedColumnMergable dictionaries) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!method.getName().equals("getNestedColumnMergeables")) {
            throw new UnsupportedOperationException(method.getName());
          }
          return dictionaries;
        };
    Class<?>[] types = {IndexableAdapter.class};
    return (IndexableAdapter) Proxy.newProxyInstance(types[0].getClassLoader(), types, handler);
  }
}
