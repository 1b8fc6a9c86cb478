"""Airflow 3 DAGs for nightly maintenance and for erasure. docs/airflow.md describes them."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime, timedelta, timezone
from typing import Iterator

from airflow.exceptions import AirflowFailException
from airflow.sdk import DAG, Param, Variable, get_current_context, task

from winnow_jobs import Erasure, FinalError, JobError, Rows, Summary, Winnow, require_all_gone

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
    Hands on a failed job's result, and stops the retries where they cannot help. Settings and
    parameters are read as a task runs, so that no template ever renders them.
    """
    try:
        yield Winnow(**Variable.get("winnow", deserialize_json=True))
    except JobError as error:
        get_current_context()["ti"].xcom_push(key="failed_result", value=error.result)
        if isinstance(error, FinalError):
            raise AirflowFailException(str(error)) from None
        raise


def parameter(name: str) -> str:
    return str(get_current_context()["params"][name])


def erasure() -> Erasure:
    given = get_current_context()["params"]
    return Erasure(**{field.name: given[field.name] for field in fields(Erasure)})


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


# Airflow would otherwise store each field of a summary a second time, as an XCom of its own.
@task(multiple_outputs=False)
def preview() -> Summary:
    with winnow() as jobs:
        return jobs.preview(erasure())


@task(multiple_outputs=False)
def erase(previewed: Summary) -> Summary:
    with winnow() as jobs:
        return jobs.erase(erasure(), previewed["token"])


@task
def all_gone(erased: Summary) -> None:
    with winnow():
        require_all_gone(erased)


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
    description="Previews a file of tickets, erases them for good, and writes their evidence.",
    schedule=None,
    # It runs only when triggered, and a paused DAG would queue the run and erase nothing.
    is_paused_upon_creation=False,
    max_active_runs=1,
    default_args=RETRIES,
    params={
        "tables": Param(type="string", minLength=1, description=TABLES),
        "requests_file": Param(
            type="string",
            minLength=1,
            description="The absolute path or the URI of a file of tickets. Never an identifier.",
        ),
        "reference": Param(
            None,
            type=["null", "string"],
            description="A name for the batch. It is kept for good, so never a person's data.",
        ),
        "contested": Param(
            None,
            type=["null", "string"],
            enum=[None, "keep", "erase", "follow"],
            description="For rows that have another subject. By default their ticket is stopped.",
        ),
        "ignore_columns": Param(
            None,
            type=["null", "string"],
            description="The file's columns that are no identifier, with commas between them.",
        ),
    },
    tags=["winnow"],
):
    all_gone(erase(preview()))
