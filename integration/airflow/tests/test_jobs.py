"""The commands that the DAGs build, against a real spark-submit."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import pytest

from conftest import HOSTILE, KEY
from winnow_jobs import FinalError, JobError, Winnow, store


@pytest.fixture(autouse=True)
def log_everything(caplog):
    caplog.set_level(logging.DEBUG)


def test_the_gate_fails_for_good_until_maintain_has_run(site):
    with pytest.raises(FinalError, match="db.events: Stripping is overdue") as gate:
        site.jobs.audit("*")
    assert {row["table"]: row["passed"] for row in gate.value.rows} == {
        "db.events": False,
        "db.prices": True,
        "large.events": False,
    }

    maintained = site.jobs.maintain("db.*", reference="nightly")
    assert {row["table"]: row["rows_stripped"] for row in maintained} == {
        "db.events": 30,
        "db.prices": 0,
    }
    assert [(row["passed"], row["rows"]) for row in site.jobs.audit("db.events")] == [(True, 30)]


def test_an_erasure_survives_a_lost_result_and_shows_no_key(site, caplog):
    jobs, keys = site.jobs, site.keys_file()
    with pytest.raises(FinalError, match="verify ended with status 3") as gate:
        jobs.verify("db.*", keys)
    assert gate.value.rows[0]["visible_rows"] == 6

    site.lose_next_result()
    with pytest.raises(JobError, match="status 137") as lost:
        jobs.purge("db.*", keys, HOSTILE)
    assert not isinstance(lost.value, FinalError)
    purged = jobs.purge("db.*", keys, HOSTILE)
    verified = jobs.verify("db.*", keys)
    receipt = jobs.receipt(HOSTILE, purged, verified)
    for _ in range(2):
        store(receipt, site.directory / "receipts", "../run 1")

    [stored] = site.receipts()
    assert stored["rows_erased"] == 6
    assert stored["tables_not_searched"] == ["db.prices"]
    assert [(row["rows_erased"], row["reference"]) for row in stored["erasures"]] == [
        (6, HOSTILE),
        (0, HOSTILE),
    ]
    assert (stored["verified"][0]["clean"], stored["verified"][0]["keys_purged"]) == (True, 2)
    assert not (site.directory / "pwned").exists()

    assert keys in site.commands() and "Running winnow purge" in caplog.text
    handed_on = json.dumps([gate.value.rows, purged, verified, stored])
    for text in site.commands(), caplog.text, str(gate.value), handed_on:
        assert KEY not in text


def test_a_doubt_fails_the_gate_with_its_command(site):
    segment = next((Path(site.jobs.warehouse) / "db/events/data").glob("*.parquet"))
    segment.write_bytes(b"damaged")
    with pytest.raises(FinalError, match="cannot be read.*winnow mark_unused") as purge:
        site.jobs.purge("db.events", site.keys_file(), "TICKET-1")
    with pytest.raises(FinalError, match="cannot be read.*winnow mark_unused") as verify:
        site.jobs.verify("db.events", site.keys_file())
    statuses = [gate.value.rows[0]["status"] for gate in (purge, verify)]
    assert statuses == ["incomplete", "inconclusive"]


@pytest.mark.parametrize(
    "name, text, reason",
    [
        ("keys.csv", f"{KEY}1,asked\n", "names none of the table's columns"),
        ("keys.json", f'{{"user_id": {KEY}1}}\n', "malformed JSON"),
    ],
)
def test_a_bad_file_is_not_tried_again_or_quoted(site, caplog, name, text, reason):
    with pytest.raises(FinalError, match=reason) as refused:
        site.jobs.purge("db.events", site.file(name, text), "TICKET-1")
    assert KEY.rstrip("-") not in str(refused.value) + caplog.text


def test_a_request_that_is_incomplete_or_holds_keys_starts_nothing():
    jobs = Winnow("winnow.jar", "warehouse", spark_submit="/no/such/program")
    with pytest.raises(FinalError, match="Put the keys in a file") as refused:
        jobs.purge("db.events", f"{KEY}1,{KEY}2", "TICKET-1")
    assert KEY not in str(refused.value)
    with pytest.raises(FinalError, match="needs a reference"):
        jobs.purge("db.events", "/keys.csv", " ")


def test_a_launch_that_fails_says_why_and_is_tried_again(site):
    with pytest.raises(JobError, match="missing.jar") as failed:
        replace(site.jobs, jar=str(site.directory / "missing.jar")).audit("*")
    assert not isinstance(failed.value, FinalError)


def test_no_gate_passes_without_a_result():
    with pytest.raises(JobError, match="it gave no result"):
        Winnow("winnow.jar", "warehouse", spark_submit="true").audit("*")
