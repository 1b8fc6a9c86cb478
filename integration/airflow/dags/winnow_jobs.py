"""Winnow's jobs as spark-submit commands, and what their results mean. It needs no Airflow."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

Rows = list[dict[str, Any]]

LOG = logging.getLogger(__name__)

# Policy that falls due between maintain and audit is the next run's work, and fails no gate.
AUDIT_GRACE = "PT6H"

_BAD_INPUT = 2
_FOUND = 3
_PATH = re.compile(r"/|\w+://")
_LAUNCH_ERROR = re.compile(r"Error: |Exception in thread ")


class JobError(Exception):
    """A job did not succeed. Every job here is safe to run again, and this one is worth it."""

    def __init__(self, message: str, rows: Rows | None = None) -> None:
        super().__init__(message)
        self.rows = rows or []


class FinalError(JobError):
    """The input is wrong or a gate found something, so another try would end the same way."""


@dataclass(frozen=True)
class Winnow:
    """A warehouse, and how to start Spark on it."""

    jar: str
    warehouse: str
    spark_submit: str = "spark-submit"
    spark_options: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.spark_options, str):
            raise FinalError("Cannot use spark_options: it is one text. Give a list of arguments.")

    def maintain(self, tables: str, reference: str) -> Rows:
        return self.run("maintain", _scope(tables), f"--reference={reference}")

    def audit(self, tables: str) -> Rows:
        return self.run("audit", _scope(tables), f"--grace={AUDIT_GRACE}")

    def purge(self, tables: str, keys_file: str, reference: str) -> Rows:
        if not reference.strip():
            raise FinalError("Cannot purge: the receipt needs a reference. Give a ticket's number.")
        return self.run(
            "purge", _scope(tables), _keys(keys_file), "--no-regrets", f"--reference={reference}"
        )

    def verify(self, tables: str, keys_file: str) -> Rows:
        return self.run("verify", _scope(tables), _keys(keys_file))

    def receipt(self, reference: str, purged: Rows, verified: Rows) -> dict[str, Any]:
        """
        The record of a request. Its counts come from the tables' own receipts, because a purge
        that is tried again finds no rows if the first try got as far as erasing them.
        """
        queries = [
            f"SELECT {_text(row['table'])} AS `table`, * FROM {_name(row['table'])}.erasures"
            f" WHERE operation = 'purge' AND reference = {_text(reference.strip())}"
            for row in purged
            if row["status"] == "gone"
        ]
        if not queries:
            raise FinalError("Cannot make a receipt: no table was purged. Check the keys' header.")
        erasures = self.run("sql", " UNION ALL ".join(queries) + " ORDER BY `table`, commit")
        return {
            "reference": reference,
            "warehouse": self.warehouse,
            "rows_erased": sum(erasure["rows_erased"] for erasure in erasures),
            "tables_not_searched": [row["table"] for row in purged if row["status"] != "gone"],
            "erasures": erasures,
            "verified": verified,
        }

    def command(self, job: str, *arguments: str) -> list[str]:
        """In cluster mode, neither the driver's output nor its exit status would come back."""
        return [
            self.spark_submit,
            *self.spark_options,
            "--deploy-mode=client",
            self.jar,
            job,
            f"--warehouse={self.warehouse}",
            "--json",
            *arguments,
        ]

    def run(self, job: str, *arguments: str) -> Rows:
        """Runs a job without a shell, and returns its rows."""
        # Spark's options stay out of the log, since they may hold credentials.
        LOG.info("Running winnow %s", shlex.join([job, *arguments]))
        done = subprocess.run(
            self.command(job, *arguments),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C.UTF-8"},
        )
        # Spark's launcher writes a few lines of its own here, with --packages for one.
        rows = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        for row in rows:
            LOG.info("%s", json.dumps(row))
        if done.returncode == 0 and rows:
            return rows
        error = FinalError if done.returncode in (_BAD_INPUT, _FOUND) else JobError
        raise error(
            f"{job} ended with status {done.returncode}: {_reason(rows, done.stderr)}", rows
        )


def store(receipt: dict[str, Any], directory: Path, run_id: str) -> str:
    """Writes one file for each run, however often it is tried, and returns its path."""
    label = re.sub(r"[^A-Za-z0-9-]+", "_", receipt["reference"])[:60]
    run = hashlib.sha256(run_id.encode()).hexdigest()[:12]
    file = directory / f"receipt-{label}-{run}.json"
    directory.mkdir(parents=True, exist_ok=True)
    file.write_bytes(json.dumps({"run_id": run_id, **receipt}, indent=2).encode() + b"\n")
    return str(file)


def _scope(tables: str) -> str:
    if tables == "*":
        return "--all"
    return f"--namespace={tables[:-2]}" if tables.endswith(".*") else f"--table={tables}"


def _keys(file: str) -> str:
    """Winnow would take any other text for the keys themselves."""
    if not _PATH.match(file):
        raise FinalError(
            "Cannot use keys_file: it is neither an absolute path nor a URI. Put the keys in a"
            " file, and give its path."
        )
    return f"--keys={file}"


def _text(value: str) -> str:
    """A string in SQL that no character can break out of, whatever Spark's parser settings."""
    return f"CAST(X'{value.encode().hex()}' AS STRING)"


def _name(table: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in table.split("."))


def _details(row: dict[str, Any]) -> list[str]:
    return [text for name in ("failures", "findings", "reasons") for text in row.get(name) or []]


def _reason(rows: Rows, errors: str) -> str:
    """The rest of Spark's log is left out: its plans and stack traces can quote a row's values."""
    lines = errors.splitlines()
    reasons = [
        f"{row['table']}: " + " ".join(_details(row) or [row["note"]])
        for row in rows
        if row.get("status") in ("failed", "found", "incomplete", "inconclusive")
    ]
    reasons = reasons or [line for line in lines if line.startswith("winnow: ")]
    reasons = reasons or [line for line in lines if _LAUNCH_ERROR.match(line)][:1]
    return " ".join(reasons) or "it gave no result. Run it by hand to see Spark's log."
