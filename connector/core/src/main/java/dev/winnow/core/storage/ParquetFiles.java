package dev.winnow.core.storage;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.parquet.hadoop.util.HadoopStreams;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.SeekableInputStream;

/** A directory's files as parquet-java wants them. */
public final class ParquetFiles {
  private ParquetFiles() {}

  /** Opens a file whose length is known, so that the storage is not asked for it. */
  public static InputFile input(Directory directory, String path, long bytes) {
    return new InputFile() {
      @Override
      public long getLength() {
        return bytes;
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        return HadoopStreams.wrap(directory.open(path, bytes));
      }

      @Override
      public String toString() {
        return directory.resolve(path).toString();
      }
    };
  }

  /** A file to be written once, which knows how many bytes it has taken. */
  public static final class Output implements OutputFile {
    private final Directory directory;
    private final String path;
    private long bytes;

    public Output(Directory directory, String path) {
      this.directory = directory;
      this.path = path;
    }

    public long bytes() {
      return bytes;
    }

    @Override
    public PositionOutputStream create(long blockSizeHint) throws IOException {
      OutputStream stream = directory.create(path);
      return new DelegatingPositionOutputStream(stream) {
        @Override
        public long getPos() {
          return bytes;
        }

        @Override
        public void write(int value) throws IOException {
          stream.write(value);
          bytes++;
        }

        @Override
        public void write(byte[] source) throws IOException {
          write(source, 0, source.length);
        }

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
          stream.write(source, offset, length);
          bytes += length;
        }
      };
    }

    @Override
    public PositionOutputStream createOrOverwrite(long blockSizeHint) throws IOException {
      return create(blockSizeHint);
    }

    @Override
    public boolean supportsBlockSize() {
      return false;
    }

    @Override
    public long defaultBlockSize() {
      return 0;
    }
  }
}
