"""A Spark Connect client, with no JVM or jar of its own, that runs a file like exercise.sql."""

import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main(address: str, file: str) -> None:
    spark = SparkSession.builder.remote(address).getOrCreate()
    statements = re.findall(r"([^;]+);(?: --> (.*))?", Path(file).read_text())
    assert statements
    for statement, expected in statements:
        rows = spark.sql(statement).collect()
        for column, value in (pair.split("=") for pair in expected.split()):
            assert str(rows[0][column]).lower() == value.lower(), f"{statement} gave {rows[0]}"
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
