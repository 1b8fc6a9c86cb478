import org.apache.spark.sql.SparkSession;

/** On a Spark that Winnow does not support: each way in says so, and the rest of Spark works. */
public final class Refusal {
  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      // Spark loads every data source on the class path to find any one of them.
      spark.range(1).write().csv("unrelated");

      refused(spark, () -> spark.read().format("winnow").load("table"));
      refused(spark, () -> spark.range(1).write().format("winnow").mode("append").save("table"));
      // Spark 3 lacks an interface of the catalog, which therefore cannot load to say anything.
      if (!spark.version().startsWith("3.")) {
        refused(spark, () -> spark.sql("SHOW TABLES IN winnow.db"));
      }
    } finally {
      spark.stop();
    }
    refused(
        spark,
        () ->
            SparkSession.builder()
                .config("spark.sql.extensions", "dev.winnow.spark.WinnowExtensions")
                .getOrCreate());
  }

  private static void refused(SparkSession spark, Runnable use) {
    try {
      use.run();
    } catch (RuntimeException e) {
      if (String.valueOf(e.getMessage())
          .startsWith("Cannot run Winnow on Spark " + spark.version())) {
        return;
      }
      throw e;
    }
    throw new AssertionError("Spark " + spark.version() + " was not refused");
  }
}
