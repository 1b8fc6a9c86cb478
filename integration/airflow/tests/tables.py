"""A Spark application that makes the tests' tables."""

import sys

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.config("spark.sql.catalog.winnow", "dev.winnow.spark.WinnowCatalog")
    .config("spark.sql.catalog.winnow.warehouse", "warehouse")
    .getOrCreate()
)
# Ten people on three days, with addresses that are overdue for stripping.
spark.sql(
    f"""
    CREATE TABLE winnow.db.events USING winnow
    TBLPROPERTIES ('subject' = 'user_id', 'identifier.user_id' = 'user_id',
      'identifier.email' = 'email', 'strip.columns' = 'email', 'strip.after' = 'P30D') AS
    SELECT timestamp_seconds(1704110400 + id DIV 10 * 86400) AS __time,
      concat('{sys.argv[1]}', id % 10) AS user_id, concat(user_id, '@example.org') AS email
    FROM range(30)
    """
)
spark.sql("CREATE TABLE winnow.db.prices (__time TIMESTAMP, price INT) USING winnow")
# One segment far above the target, and too new for maintain to split: it always fails the audit.
spark.sql(
    """
    CREATE TABLE winnow.large.events USING winnow TBLPROPERTIES ('segment.target-bytes' = '1MB') AS
    SELECT timestamp'2024-01-01' AS __time, md5(string(id)) AS text FROM range(1000)
    """
)
spark.sql("ALTER TABLE winnow.large.events SET TBLPROPERTIES ('segment.target-bytes' = '2KB')")
