package dev.winnow.jobs.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Serializable;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.spark.io.HadoopCodecStreams;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.HadoopLineRecordReader;

/**
 * A text file, or the lines in a range of its bytes. Spark's readers decompress and split it.
 *
 * @param linesBefore the number of lines in the file's earlier splits, or 0 until they are counted
 */
record TextSplit(Source file, long start, long length, long linesBefore) implements Serializable {
  private static final int SAMPLE_CHARACTERS = 256_000;
  private static final byte[] LINE_FEED = {'\n'};

  static TextSplit whole(Source file) {
    return new TextSplit(file, 0, file.bytes(), 0);
  }

  /** Cuts files into splits of the size that Spark's own file sources would use. */
  static List<TextSplit> plan(SparkSession spark, List<Source> files) {
    long total = files.stream().mapToLong(Source::bytes).sum();
    long size = Math.max(1, FilePartition.maxSplitBytes(spark, () -> total));
    List<TextSplit> splits = new ArrayList<>();
    for (Source file : files) {
      if (file.bytes() <= size || !isSplittable(file)) {
        splits.add(whole(file));
        continue;
      }
      for (long start = 0; start < file.bytes(); start += size) {
        splits.add(new TextSplit(file, start, Math.min(size, file.bytes() - start), 0));
      }
    }
    return splits;
  }

  /** The line reader holds a line in memory, and one line may be a whole JSON array. */
  private static boolean isSplittable(Source file) {
    if (file.text() != null
        || HadoopCodecStreams.getDecompressionCodec(file.directory().configuration(), file.path())
            .isDefined()) {
      return false;
    }
    try {
      String sample = sample(file);
      return sample.lastIndexOf('\n') > sample.length() / 2;
    } catch (IOException reportedWhenItIsRead) {
      return false;
    }
  }

  /** The start of a file. */
  static String sample(Source file) throws IOException {
    char[] buffer = new char[SAMPLE_CHARACTERS];
    try (Reader text = whole(file).open()) {
      return new String(buffer, 0, IOUtils.read(text, buffer));
    }
  }

  boolean isWhole() {
    return length == file.bytes();
  }

  Reader open() throws IOException {
    if (file.text() != null) {
      return new StringReader(file.text());
    }
    if (!isWhole()) {
      return lines();
    }
    Configuration configuration = file.directory().configuration();
    // Hadoop's codec silently skips a damaged block, and takes a cut between blocks for the end.
    InputStream bytes =
        file.path().getName().toLowerCase(Locale.ROOT).endsWith(".bz2")
            ? new BZip2CompressorInputStream(
                new BufferedInputStream(file.path().getFileSystem(configuration).open(file.path())),
                true)
            : HadoopCodecStreams.createInputStream(configuration, file.path());
    return new InputStreamReader(
        BOMInputStream.builder().setInputStream(bytes).get(), UTF_8.newDecoder());
  }

  /** Lines end only at a line feed here, so that a carriage return in a quoted value is kept. */
  private Reader lines() throws IOException {
    Configuration configuration = new Configuration(file.directory().configuration());
    // The line reader would silently skip lines that are longer than this setting.
    configuration.unset(HadoopLineRecordReader.MAX_LINE_LENGTH);
    HadoopLineRecordReader lines = new HadoopLineRecordReader(LINE_FEED);
    lines.initialize(
        new FileSplit(file.path(), start, length, new String[0]),
        new TaskAttemptContextImpl(configuration, new TaskAttemptID()));
    CharsetDecoder decoder = UTF_8.newDecoder();
    return new Reader() {
      private CharBuffer line = CharBuffer.allocate(0);

      @Override
      public int read(char[] buffer, int offset, int count) throws IOException {
        if (!line.hasRemaining() && lines.nextKeyValue()) {
          Text bytes = lines.getCurrentValue();
          bytes.append(LINE_FEED, 0, 1);
          line = decoder.decode(ByteBuffer.wrap(bytes.getBytes(), 0, bytes.getLength()));
        }
        return line.read(CharBuffer.wrap(buffer, offset, count));
      }

      @Override
      public void close() throws IOException {
        lines.close();
      }
    };
  }
}
