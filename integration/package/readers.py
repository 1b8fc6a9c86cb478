"""The tables of `readers`, and the comparison of what each engine reads in them."""

import random
import sys
import zipfile
from pathlib import Path

import trino

TABLES = Path("warehouse/default").resolve()

ROWS = (
    "SELECT timestamp_seconds(1704067200 + id % 96 * 3600) AS ts, id,"
    " concat('user', id % 9) AS who, concat('mail', id, '@example.org') AS email,"
    " named_struct('n', int(id), 'tags', array('a', string(id))) AS s,"
    " map('k', cast(id / 8 AS decimal(9, 3))) AS m FROM range({}, {}, 1, 1)"
)
EVENTS = "SELECT id, who, address, s.number, element_at(s.tags, 2), element_at(m, 'k'), dt, extra"

# In SQL that all the engines take. Each table is named by the word before any dash.
QUERIES = {
    "events": EVENTS + " FROM {}",
    "events-day": "SELECT id FROM {} WHERE ts >= TIMESTAMP '2024-01-02 00:00:00 UTC'"
    " AND ts < TIMESTAMP '2024-01-03 00:00:00 UTC'",
    "events-person": "SELECT id FROM {} WHERE who = 'user4'",
    "events-count": "SELECT count(*) FROM {}",
    "customers": "SELECT * FROM {}",
    "released": "SELECT id, address FROM {}",
    "compacted": "SELECT * FROM {}",
    "deltas": "SELECT id, n, d, minute(__time) FROM {}",
    "deltas-pages": "SELECT id, n, d FROM {} WHERE name = 'n15000'",
    "ntz": "SELECT id, hour(__time) FROM {}",
}
# An engine may lack these types, and must then fail.
OR_ERROR = {
    "widened": "SELECT * FROM {}",
    "widened-decimal": "SELECT id FROM {} WHERE d < 42949672.96",
    "widened-long": "SELECT id FROM {} WHERE id NOT IN (7, 4294967295)",
    "variant": "SELECT id, cast(v AS VARCHAR(99)) FROM {}",
    "span": "SELECT id, v > INTERVAL '1' DAY FROM {}",
}


def call(job: str, table: str, arguments: str = "") -> str:
    return f"CALL system.{job}(table => '{table}'{', ' if arguments else ''}{arguments})"


def history(seed: int) -> list[str]:
    """Passes two of the view's checkpoints, and leaves masks both in and after the last."""
    appends = [
        "INSERT INTO events (ts, id, who, email, s, m) " + ROWS.format(i * 50, i * 50 + 50)
        for i in range(16)
    ]
    steps = appends[2:] + [f"DELETE FROM events WHERE id % 23 = {i}" for i in range(8)]
    steps += [
        "UPDATE events SET who = 'user8' WHERE id % 17 = 2",
        call("purge", "events", "keys => array('user3'), no_regrets => true"),
        call("strip", "events", "columns => 'email', method => 'hash', where => 'id % 2 = 0'"),
        call("reindex", "events", "remove => 'id % 11 = 0'"),
        call("compact", "events", "interval => '2024-01-01/P2D'"),
        call("mark_unused", "events", "interval => '2024-01-04/P1D'"),
        call("kill", "events", "buffer_period => 'PT0S'"),
    ]
    random.Random(seed).shuffle(steps)
    return [
        "CREATE TABLE events (ts TIMESTAMP, id BIGINT, who STRING, email STRING,"
        " s STRUCT<n: INT, tags: ARRAY<STRING>>, m MAP<STRING, DECIMAL(9, 3)>, extra STRING,"
        " dt DATE GENERATED ALWAYS AS (date(ts))) TBLPROPERTIES ('subject' = 'who')",
        *appends[:2],
        *steps,
        "DELETE FROM events WHERE id % 29 = 0",
        "UPDATE events SET extra = 'old' WHERE id < 100",
        *[f"ALTER TABLE events SET TBLPROPERTIES ('label' = '{i}')" for i in range(20)],
        "ALTER TABLE events RENAME COLUMN email TO address",
        "ALTER TABLE events RENAME COLUMN s.n TO number",
        "ALTER TABLE events DROP COLUMN extra",
        "ALTER TABLE events ADD COLUMN extra INT",
        "DELETE FROM events WHERE id % 96 = 30",
        call("purge", "events", "where => 'id = 53', no_regrets => true"),
    ]


def others() -> list[str]:
    statements = [
        "CREATE TABLE customers (name STRING, n INT) TBLPROPERTIES ('kind'='keyed', 'key'='name')",
        "INSERT INTO customers VALUES ('ann', 1), ('bob', 2)",
        "INSERT INTO customers VALUES ('bob', 3)",
        call("sweep", "released"),
        "CREATE TABLE ntz AS SELECT TIMESTAMP_NTZ '2024-01-01 05:00:00' AS __time, 1 AS id",
        "CREATE TABLE deltas AS SELECT timestamp_seconds(1704067200 + id) AS __time, id,"
        " if(id % 7 = 0, NULL, xxhash64(id)) AS n, cast(id / 8 AS decimal(18, 3)) AS d,"
        " concat('n', id) AS name FROM range(0, 25000, 1, 1)",
        call("reindex", "deltas", "remove => 'id % 1000 = 1'"),
        "CREATE TABLE variant AS SELECT 1 AS id, parse_json('[2]') AS v",
        "CREATE TABLE span AS SELECT 1 AS id, INTERVAL '2' DAY AS v",
    ]
    for table in ("widened", "compacted"):
        statements += [
            f"CREATE TABLE {table} AS SELECT -1 AS id, float(0.5) AS f, 1.25 AS d",
            f"ALTER TABLE {table} ALTER COLUMN id TYPE BIGINT",
            f"ALTER TABLE {table} ALTER COLUMN f TYPE DOUBLE",
            f"ALTER TABLE {table} ALTER COLUMN d TYPE DECIMAL(22, 2)",
            f"INSERT INTO {table} VALUES (5000000000, 0.25, 50000000000.01)",
        ]
    return statements + [call("compact", "compacted")]


def queries(spelling: str) -> dict[str, str]:
    return {
        name: query.format(spelling.format(name.split("-")[0]))
        for name, query in (QUERIES | OR_ERROR).items()
    }


def write(seed: int, fixture: str) -> None:
    with zipfile.ZipFile(fixture) as released:
        released.extractall("warehouse")
    (TABLES / "events").rename(TABLES / "released")
    statements = {"winnow.sql": history(seed) + others()}
    for file, spelling in (
        ("winnow.sql", "{}"),
        ("delta3.sql", f"delta.`{TABLES}/{{}}`"),
    ):
        named = [f"{name}\t{query}" for name, query in queries(spelling).items()]
        Path(file).write_text("\n".join(statements.get(file, []) + named))


def printed(file: str) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for line in Path(file).read_text().splitlines():
        name, row = line.split("\t", 1)
        rows.setdefault(name, []).append(row)
    return rows


def as_spark_prints(value: object) -> str:
    return "null" if value is None else str(value).lower() if value is True else str(value)


def through_trino() -> dict[str, list[str]]:
    rows = {}
    with trino.server(Path("trino").resolve()) as query:
        query("CREATE SCHEMA delta.db")
        for name, statement in queries("delta.db.{}").items():
            try:
                if "-" not in name:
                    place = f"file://{TABLES}/{name}"
                    query(f"CALL delta.system.register_table('db', '{name}', '{place}')")
                rows[name] = ["|".join(map(as_spark_prints, row)) for row in query(statement)]
            except RuntimeError as failure:
                rows[name] = [f"error: {failure}"]
        for statement in (
            "DELETE FROM delta.db.customers",
            "CALL delta.system.vacuum('db', 'customers', '7d')",
        ):
            try:
                query(statement)
            except RuntimeError as failure:
                print(f"Trino refuses {statement}: {failure}")
            else:
                sys.exit(f"FAILED: Trino took {statement}")
    return rows


def compare() -> None:
    expected = printed("winnow.out")
    wrong = [
        f"Winnow on {name}: {expected.get(name)}"
        for name in QUERIES | OR_ERROR
        if expected.get(name, ["error"])[0].startswith("error")
    ]
    for engine, answers in (("Delta 3.3", printed("delta3.out")), ("Trino", through_trino())):
        for name, own in expected.items():
            rows = answers.get(name, [])
            if sorted(rows) == sorted(own):
                print(f"{engine} reads {name}: {len(rows)} rows")
            elif name in OR_ERROR and rows and rows[0].startswith("error"):
                print(f"{engine} refuses {name}, {rows[0][:200]}")
            else:
                wrong.append(f"{engine} on {name}: {sorted(set(rows) ^ set(own))[:6]}")
    if wrong:
        sys.exit("FAILED: " + "\n".join(wrong))


if sys.argv[1] == "write":
    write(int(sys.argv[2]), sys.argv[3])
else:
    compare()
