import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A Spark application that runs files in the form of exercise.sql, then uses a table by path. */
public final class Exercise {
  public static void main(String[] files) throws IOException {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      for (String file : files) {
        run(spark, Path.of(file));
      }
      spark.table("winnow.db.events").write().format("winnow").mode("append").save("by/path/copy");
      long rows = spark.read().format("winnow").load("by/path/copy").where("id < 100").count();
      require(rows == 70, "The table by path has " + rows + " of its 70 rows");
    } finally {
      spark.stop();
    }
  }

  private static void run(SparkSession spark, Path file) throws IOException {
    StringBuilder statement = new StringBuilder();
    for (String line : Files.readAllLines(file)) {
      String[] parts = line.split(";( --> )?", -1);
      statement.append(parts[0]).append('\n');
      if (parts.length > 1) {
        var rows = spark.sql(statement.toString()).collectAsList();
        for (String pair : parts[1].isEmpty() ? new String[0] : parts[1].split(" ")) {
          Row first = rows.get(0);
          String column = pair.split("=")[0];
          String found = column + "=" + first.get(first.fieldIndex(column));
          require(found.equals(pair), statement + "gave " + found + ", not " + pair);
        }
        statement.setLength(0);
      }
    }
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
