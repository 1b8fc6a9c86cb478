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

from conftest import HOSTILE, KEY, Site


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
        variables = {"AIRFLOW_VAR_WINNOW": json.dumps(site.settings)}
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


def test_erasure_is_tried_again_and_ends_in_evidence_without_identifiers(
    airflow: Airflow, site: Site
) -> None:
    site.lose_next_result()
    run = airflow.test(
        site, "winnow_erasure", tables="db.*", requests_file=site.requests_file(), reference=HOSTILE
    )

    assert run.status == 0
    assert run.tasks == {
        "preview": ("success", 2),
        "erase": ("success", 1),
        "all_gone": ("success", 1),
    }
    assert "--confirm=" + run.xcom["preview", "return_value"]["token"] in site.commands()
    erased = run.xcom["erase", "return_value"]
    assert (erased["tickets"], erased["rows_erased"]) == ({"gone": 2}, 6)
    assert site.evidence("T-1")["erased"]["reference"] == HOSTILE

    assert "Running winnow erase" in run.log
    assert KEY not in run.log + site.commands()
    for file in airflow.home.rglob("*"):
        assert not file.is_file() or KEY.encode() not in file.read_bytes(), file


def test_a_held_ticket_fails_the_run_once_the_others_are_erased(
    airflow: Airflow, site: Site
) -> None:
    site.hold_second_person()
    requests = site.requests_file(f"T-3,,{KEY}3@example.org")
    run = airflow.test(
        site, "winnow_erasure", tables="*", requests_file=requests, contested="follow"
    )

    assert run.status != 0
    assert (run.tasks["erase"], run.tasks["all_gone"]) == (("success", 1), ("failed", 1))
    assert run.xcom["erase", "return_value"]["tickets"] == {"gone": 2, "held": 1}
    assert "T-2 (held)" in run.log and KEY not in run.log


def test_a_triggered_erasure_is_not_left_in_a_paused_dag(airflow):
    assert airflow.command({}, "dags", "reserialize").returncode == 0
    assert dict(airflow.query("SELECT dag_id, is_paused FROM dag")) == {
        "winnow_erasure": 0,
        "winnow_maintenance": 1,
    }
