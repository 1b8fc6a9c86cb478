"""Airflow 3 DAGs for nightly maintenance and for erasure. docs/airflow.md describes them."""

from __future__ import annotations

from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from typing import Any, Iterator

from airflow.exceptions import AirflowFailException
from airflow.sdk import DAG, ObjectStoragePath, Param, Variable, get_current_context, task

from winnow_jobs import FinalError, JobError, Rows, Winnow, store

# The first delay is Airflow's default_task_retry_delay.
RETRIES = {
    "retries": 4,
    "retry_exponential_backoff": True,
    "max_retry_delay": timedelta(hours=1),
}
TABLES = "One table as db.events, a namespace as db.*, or the whole warehouse as *."


@contextmanager
def winnow() -> Iterator[Winnow]:
    """
    Hands on a failed job's rows, and stops the retries where they cannot help. Settings and
    parameters are read as a task runs, so that no template ever renders them.
    """
    try:
        yield Winnow(**Variable.get("winnow", deserialize_json=True))
    except JobError as error:
        get_current_context()["ti"].xcom_push(key="failed_result", value=error.rows)
        if isinstance(error, FinalError):
            raise AirflowFailException(str(error)) from None
        raise


def parameter(name: str) -> str:
    return str(get_current_context()["params"][name])


def run_id() -> str:
    return str(get_current_context()["run_id"])


@task
def maintain() -> Rows:
    with winnow() as jobs:
        return jobs.maintain(parameter("tables"), reference=run_id())


@task
def audit() -> Rows:
    with winnow() as jobs:
        return jobs.audit(parameter("tables"))


@task
def purge() -> Rows:
    with winnow() as jobs:
        return jobs.purge(parameter("tables"), parameter("keys_file"), parameter("reference"))


@task
def verify() -> Rows:
    with winnow() as jobs:
        return jobs.verify(parameter("tables"), parameter("keys_file"))


@task
def store_receipt(purged: Rows, verified: Rows) -> str:
    directory: Any = ObjectStoragePath(Variable.get("winnow_receipts"))
    with winnow() as jobs:
        return store(jobs.receipt(parameter("reference"), purged, verified), directory, run_id())


with DAG(
    "winnow_maintenance",
    description="Applies each table's stored policy, then fails unless the audit passes.",
    schedule="0 2 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args=RETRIES,
    params={"tables": Param("*", type="string", minLength=1, description=TABLES)},
    tags=["winnow"],
):
    maintain() >> audit()


with DAG(
    "winnow_erasure",
    description="Erases the keys in a file for good, verifies that, and stores a receipt.",
    schedule=None,
    # It runs only when triggered, and a paused DAG would queue the run and erase nothing.
    is_paused_upon_creation=False,
    max_active_runs=1,
    default_args=RETRIES,
    params={
        "tables": Param(type="string", minLength=1, description=TABLES),
        "keys_file": Param(
            type="string",
            minLength=1,
            description="The absolute path or the URI of a file of keys. Never the keys.",
        ),
        "reference": Param(
            type="string",
            minLength=1,
            description="A ticket's number. It is kept for good, so never a person's data.",
        ),
    },
    tags=["winnow"],
):
    erased, checked = purge(), verify()
    erased >> checked
    store_receipt(erased, checked)
