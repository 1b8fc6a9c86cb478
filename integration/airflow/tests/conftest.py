"""A warehouse, and a spark-submit that keeps its arguments. See integration/airflow/check."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from winnow_jobs import Winnow

JAR = str(Path(__file__).parents[3] / "jobs/target/winnow.jar")
SPARK_SUBMIT = os.path.join(os.environ["SPARK_HOME"], "bin", "spark-submit")
OPTIONS = ["--master", "local[1]", "--conf", "spark.ui.enabled=false"]

# Every identifier starts with this, so that one search finds any of them.
KEY = "person-"
HOSTILE = "--all '; DROP TABLE db.events; -- \"$(touch pwned)\" `id` {{ 6*7 }} ${user.name}\n../é\\"

# The real spark-submit. If asked, it does its work and then fails, as when a worker is lost.
WRAPPER = """#!/usr/bin/env bash
here=$(dirname "$0")
printf '%s\\n' "$*" >>"$here/commands"
if [[ -f $here/lose-result ]]; then
  rm "$here/lose-result"
  {0} "$@" >/dev/null
  exit 137
fi
exec {0} "$@"
"""


@dataclass(frozen=True)
class Site:
    directory: Path

    @property
    def settings(self) -> dict:
        return {
            "jar": JAR,
            "warehouse": str(self.directory / "ware house"),
            "spark_submit": str(self.directory / "spark-submit"),
            "spark_options": OPTIONS,
            "evidence": str(self.directory / "the evidence"),
        }

    @property
    def jobs(self) -> Winnow:
        return Winnow(**self.settings)

    def file(self, name: str, text: str) -> str:
        (self.directory / name).write_text(text)
        return str(self.directory / name)

    def requests_file(self, *more: str) -> str:
        """Two people, with three rows each in db.events, and any further lines."""
        lines = ["ticket,user_id,email", f"T-1,{KEY}1,{KEY}1@example.org", f"T-2,{KEY}2,", *more]
        return self.file("requests $(touch pwned).csv", "\n".join(lines))

    def hold_second_person(self) -> None:
        requests = self.file("hold.csv", f"ticket,user_id\nCASE-9,{KEY}2\n")
        self.jobs.run("hold", "--all", f"--requests={requests}")

    def lose_next_result(self) -> None:
        self.file("lose-result", "")

    def commands(self) -> str:
        return (self.directory / "commands").read_text()

    def evidence(self, ticket: str) -> dict:
        return json.loads((Path(self.settings["evidence"]) / f"{ticket}.json").read_text())


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("original")
    made = subprocess.run(
        [SPARK_SUBMIT, *OPTIONS, "--jars", JAR, Path(__file__).with_name("tables.py"), KEY],
        cwd=directory,
        capture_output=True,
        text=True,
    )
    assert made.returncode == 0, made.stdout + made.stderr[-3000:]
    return directory / "warehouse"


@pytest.fixture
def site(warehouse, tmp_path, monkeypatch) -> Site:
    monkeypatch.chdir(tmp_path)
    shutil.copytree(warehouse, tmp_path / "ware house")
    site = Site(tmp_path)
    os.chmod(site.file("spark-submit", WRAPPER.format(shlex.quote(SPARK_SUBMIT))), 0o755)
    return site
