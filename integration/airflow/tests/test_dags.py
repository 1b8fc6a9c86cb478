"""The DAGs under `airflow dags test`, against a real spark-submit."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from conftest import HOSTILE, KEY


@dataclass(frozen=True)
class Run:
    status: int
    log: str
    tasks: dict
    xcom: dict


class Airflow:
    def __init__(self, home: Path):
        self.home = home
        migrated = self.command({}, "db", "migrate")
        assert migrated.returncode == 0, migrated.stdout

    def command(self, variables: dict, *arguments: str) -> subprocess.CompletedProcess:
        settings = {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(Path(__file__).parents[1] / "dags"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
        }
        inherited = {name: text for name, text in os.environ.items() if "AIRFLOW" not in name}
        return subprocess.run(
            [sys.executable, "-m", "airflow", *arguments],
            env=inherited | settings | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    def query(self, statement: str) -> list:
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            return database.execute(statement).fetchall()

    def test(self, site, dag: str, **parameters: str) -> Run:
        variables = {
            "AIRFLOW_VAR_WINNOW": json.dumps(site.settings),
            "AIRFLOW_VAR_WINNOW_RECEIPTS": str(site.directory / "receipts"),
        }
        done = self.command(variables, "dags", "test", dag, "--conf", json.dumps(parameters))
        print(done.stdout)
        latest = "WHERE run_id = (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1)"
        tasks = self.query(f"SELECT task_id, state, try_number FROM task_instance {latest}")
        xcom = self.query(f"SELECT task_id, key, value FROM xcom {latest}")
        return Run(
            done.returncode,
            done.stdout,
            {task: (state, tries) for task, state, tries in tasks},
            {(task, key): json.loads(value) for task, key, value in xcom},
        )


@pytest.fixture(scope="module")
def airflow(tmp_path_factory) -> Airflow:
    return Airflow(tmp_path_factory.mktemp("airflow"))


def test_maintenance_fails_at_once_on_a_failed_gate_and_hands_on_both_results(airflow, site):
    run = airflow.test(site, "winnow_maintenance")

    assert run.status != 0
    assert run.tasks == {"maintain": ("success", 1), "audit": ("failed", 1)}
    assert run.xcom["maintain", "return_value"][0]["rows_stripped"] == 30
    assert [row["passed"] for row in run.xcom["audit", "failed_result"]] == [True, True, False]


def test_erasure_is_tried_again_and_ends_in_a_receipt_without_keys(airflow, site):
    site.lose_next_result()
    run = airflow.test(
        site, "winnow_erasure", tables="db.events", keys_file=site.keys_file(), reference=HOSTILE
    )

    assert run.status == 0
    assert run.tasks == {
        "purge": ("success", 2),
        "verify": ("success", 1),
        "store_receipt": ("success", 1),
    }
    [receipt] = site.receipts()
    assert (receipt["rows_erased"], receipt["erasures"][0]["reference"]) == (6, HOSTILE)
    assert receipt["verified"] == run.xcom["verify", "return_value"]
    assert Path(run.xcom["store_receipt", "return_value"]).name.startswith("receipt-")

    assert "Running winnow purge" in run.log
    assert KEY not in run.log + site.commands()
    for file in airflow.home.rglob("*"):
        assert not file.is_file() or KEY.encode() not in file.read_bytes(), file


def test_a_triggered_erasure_is_not_left_in_a_paused_dag(airflow):
    assert airflow.command({}, "dags", "reserialize").returncode == 0
    assert dict(airflow.query("SELECT dag_id, is_paused FROM dag")) == {
        "winnow_erasure": 0,
        "winnow_maintenance": 1,
    }
