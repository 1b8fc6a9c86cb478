"""What the notebooks share: a Spark session, generated events, and the drawings."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from pyspark.sql import DataFrame, SparkSession

BLUE, ORANGE, GREY, GREEN = "#2f6fad", "#e08a1e", "#d3d7dc", "#d9eed6"
DAYS = [f"{day} March" for day in range(1, 8)]
STATUS_COLOURS = {"used": BLUE, "replaced": GREY, "dropped": "#f3c98b"}

pd.set_option("display.max_colwidth", None)
plt.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titleweight": "bold",
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
    }
)


class Playground:
    """A local Spark whose current catalog is an empty Winnow warehouse in a temporary directory."""

    def __init__(self) -> None:
        built = Path(__file__).resolve().parents[1] / "jobs/target/winnow.jar"
        jar = Path(os.environ.get("WINNOW_JAR", built))
        if not jar.is_file():
            raise FileNotFoundError(
                f"Cannot find {jar}. Build it with `mvn -Dquick -Dmaven.test.skip package`, or set"
                " WINNOW_JAR."
            )
        self._temporary = tempfile.TemporaryDirectory(prefix="winnow-")
        self.directory = Path(self._temporary.name)
        # A session that is already running would keep its first warehouse.
        if running := SparkSession.getActiveSession():
            running.stop()
        self.spark = SparkSession.builder.config(
            map={
                "spark.jars": str(jar),
                "spark.sql.catalog.winnow": "dev.winnow.spark.WinnowCatalog",
                "spark.sql.catalog.winnow.warehouse": str(self.directory / "warehouse"),
                "spark.sql.defaultCatalog": "winnow",
                "spark.sql.session.timeZone": "UTC",
                "spark.sql.shuffle.partitions": "2",
                "spark.sql.warehouse.dir": str(self.directory / "unused"),
                "spark.master": "local[2]",
                "spark.driver.host": "127.0.0.1",
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
            }
        ).getOrCreate()

    def close(self) -> None:
        self.spark.stop()
        self._temporary.cleanup()

    def sql(self, statement: str, **values: Any) -> pd.DataFrame:
        """Runs a statement, in which `:name` stands for one of the values."""
        result = self.spark.sql(statement, args=values or None)
        return pd.DataFrame(result.collect(), columns=result.columns)

    def number(self, query: str) -> int:
        return int(self.sql(query).iat[0, 0])

    def events(self, rows_a_day: int) -> DataFrame:
        """The first week of March 2024 in a shop with 500 visitors, the same on every run."""
        return self.spark.sql(
            """
            SELECT id, timestamp_seconds(1709251200 + id * 86400 DIV :rows) AS time,
              format_string('user-%03d', visitor) AS user_id,
              format_string('visitor%03d@example.org', visitor) AS email,
              element_at(array('/', '/', '/search', '/cart'), int(pmod(hash(id, 1), 4)) + 1) page,
              md5(string(id)) AS request_id
            FROM (SELECT id, pmod(hash(id), 500) AS visitor FROM range(0, 7 * :rows, 1, 1))
            """,
            args={"rows": rows_a_day},
        )

    def timeline(self, table: str, title: str, as_of: int | None = None) -> None:
        """
        Draws each segment across its interval, in the lane of the commit that made it. `as_of`
        outlines those that an earlier commit reads, provided that none has since been revived.
        """
        commits = self.sql(f"SELECT commit, operation FROM {table}.history ORDER BY commit")
        segments = self.sql(f"SELECT *, day(start) AS first, day(end) last FROM {table}.segments")
        _, axes = plt.subplots(figsize=(9.5, 1.3 + 0.48 * len(commits)))
        for segment in segments.itertuples():
            is_read = (
                as_of is not None
                and segment.created_by <= as_of
                and (segment.used or as_of < segment.retired_by)
            )
            bar = axes.barh(
                segment.created_by,
                segment.last - segment.first - 0.06,
                left=segment.first + 0.03,
                color=STATUS_COLOURS[segment.status],
                edgecolor="black",
                linewidth=2.5 if is_read else 0,
            )
            lines = [f"{segment.rows:,} rows"]
            lines += [f"{segment.deleted_rows:,} hidden"] if segment.deleted_rows else []
            lines += [f"no {mark.split(':')[0]}" for mark in segment.stripped]
            axes.bar_label(
                bar,
                ["\n".join(lines)],
                label_type="center",
                color="white" if segment.used else "black",
                fontsize=8,
            )
        for commit in set(commits.commit) - set(segments.created_by):
            axes.text(4.5, commit, "makes no segment", color="grey", ha="center", va="center")
        shown = [status for status in STATUS_COLOURS if status in set(segments.status)]
        key = [Patch(color=STATUS_COLOURS[status], label=status) for status in shown]
        if as_of is not None:
            key.append(Patch(fill=False, linewidth=2.5, label=f"read at commit {as_of}"))
        axes.figure.legend(handles=key, loc="outside lower center", ncols=len(key))
        axes.set_yticks(commits.commit, commits.commit.astype(str) + ": " + commits.operation)
        axes.set_xticks(np.arange(1.5, 8), DAYS)
        axes.tick_params(length=0)
        axes.set(title=title, ylabel="Commit", xlim=(0.95, 8), ylim=(len(commits) - 0.4, -0.6))
        plt.show()


def bars(title: str, labels: Sequence[str], series: Mapping[str, Sequence[int]]) -> None:
    """Draws one or two series of row counts side by side. Each bar has its number, even at 0."""
    _, axes = plt.subplots(figsize=(9.5, 3))
    width = 0.7 / len(series)
    for index, (name, counts) in enumerate(series.items()):
        places = np.arange(len(labels)) + width * (index - (len(series) - 1) / 2)
        colour = (BLUE, ORANGE)[index]
        drawn = axes.bar(places, counts, width, label=name, color=colour)
        axes.bar_label(drawn, fmt="{:,.0f}", color=colour, fontweight="bold", padding=2)
    axes.set_xticks(range(len(labels)), labels)
    axes.set(title=title, ylabel="Rows")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.margins(y=0.15)
    if len(series) > 1:
        axes.figure.legend(loc="outside lower center", ncols=len(series))
    plt.show()


def size_histograms(target_bytes: int, sizes: Mapping[str, Sequence[int]]) -> None:
    """Draws a histogram for each set of segment sizes, on one scale and against the band."""
    target = target_bytes / 1000
    # Two bins make up the band exactly, so no bar straddles its edge.
    edges = 0.8 * target * 1.5 ** (np.arange(-14, 11) / 2)
    _, grid = plt.subplots(
        len(sizes), figsize=(9.5, 0.6 + 2.2 * len(sizes)), sharex=True, sharey=True, squeeze=False
    )
    for axes, (title, segments) in zip(grid[:, 0], sizes.items()):
        kilobytes = np.array(segments) / 1000
        inside = np.sum((kilobytes >= 0.8 * target) & (kilobytes <= 1.2 * target))
        band = f"The band: {0.8 * target:.0f} to {1.2 * target:.0f} KB"
        axes.axvspan(0.8 * target, 1.2 * target, color=GREEN, label=band)
        counts, _, drawn = axes.hist(
            np.clip(kilobytes, edges[0], edges[-1]), edges, color=BLUE, edgecolor="white"
        )
        axes.bar_label(drawn, [f"{count:.0f}" if count else "" for count in counts])
        axes.set(title=f"{title}: {inside} of {len(segments)} segments in the band", xscale="log")
        axes.set_ylabel("Segments")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.margins(y=0.15)
    axes.set_xticks([round(target * share) for share in (0.05, 0.1, 0.2, 0.5, 1, 2, 5)])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.minorticks_off()
    axes.set_xlabel("Size in KB, on a logarithmic scale")
    grid[0, 0].legend(loc="upper right")
    plt.show()
