"""Runs the blocks of docs/recipes.md as they are written, but for hosts, ports and topics."""

import csv
import json
import re
import shlex
import sys
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from tests.deploy.programs import ROOT, find, output
from tests.kafka.broker import HOST
from tests.kafka.topics import Record
from tests.recipes.servers import connect, postgres
from tests.service.workers import Line

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
GOOD, BAD = "I love it, it is wonderful", "খুব খারাপ, জঘন্য সার্ভিস"
AWKWARD = 'Terrible, I hate "Nagad" \\ a\ttab, a\nbreak, a NUL \0 and \\u0000'
YESTERDAY = (datetime.now(ZoneInfo("Asia/Dhaka")) - timedelta(1)).replace(microsecond=0)
FLATTENED = """
name=flat
slot.name=flat
topic.prefix=flat
transforms=row
transforms.row.type=io.debezium.transforms.ExtractNewRecordState
"""
STRINGS = """
name=strings
slot.name=strings
topic.prefix=strings
transforms=row,body
transforms.body.type=org.apache.kafka.connect.transforms.ExtractField$Value
transforms.body.field=body
value.converter=org.apache.kafka.connect.storage.StringConverter
"""


def blocks(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@pytest.fixture(scope="module")
def database(kafka_installed):
    with postgres() as variables:
        yield variables


@pytest.fixture(scope="module")
def psql(database):
    command = find("psql"), "--no-psqlrc", "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1"
    return lambda sql: list(csv.reader(output(*command, stdin=sql, **database).splitlines(True)))


@pytest.fixture(scope="module")
def sources(topics, database, psql, tmp_path_factory):
    """The recipe's connector, and the same again with plain rows, and with plain strings."""
    table, debezium, _ = blocks("From a database, with Debezium")
    debezium = debezium.replace("localhost", HOST).replace("5432", database["PGPORT"])
    folder = tmp_path_factory.mktemp("connect")
    connectors = [debezium, debezium + FLATTENED, debezium + FLATTENED + STRINGS]
    # Each connector would create this itself, and three would race to.
    psql("CREATE PUBLICATION dbz_publication FOR ALL TABLES")
    psql(f"{table} INSERT INTO reviews VALUES (1, '{GOOD}', '2026-05-01 09:30+06');")
    wanted = {f"{prefix}.public.reviews": 1 for prefix in ("shop", "flat", "strings")}
    for topic in wanted:
        topics.create(name=topic)

    def sent():
        return all(topics.ends(topic)[0] >= count for topic, count in wanted.items())

    with connect(folder, topics.servers, connectors) as worker:
        worker.until(sent, "the first rows")
        psql(f"UPDATE reviews SET body = '{BAD}'; DELETE FROM reviews;")
        # A delete is followed by its tombstone.
        wanted = dict(zip(wanted, (4, 3, 3), strict=True))
        worker.until(sent, "the changes")


@pytest.fixture
def labelled_by(topics, tmp_path):
    def results(command):
        with Line(topics, "librdkafka", tmp_path).create() as line:
            line.drain(*shlex.split(command)[2:])
            assert not line.letters()
            return line.results()

    return results


@pytest.mark.parametrize("prefix", ["shop", "flat"])
def test_a_tables_changes_are_labelled_and_a_delete_is_not(sources, labelled_by, prefix):
    *_, command = blocks("From a database, with Debezium")
    results = labelled_by(command.replace("shop", prefix))
    assert [(each["id"], each["label"], each["source"]) for each in results] == [
        ("1", "positive", {"body": GOOD}),
        ("1", "negative", {"body": BAD}),
    ]
    times = {datetime.fromisoformat(each["created_at"]) for each in results}
    assert times == {datetime.fromisoformat("2026-05-01T09:30+06:00")}


def test_a_connectors_plain_strings_are_labelled(sources, labelled_by):
    *_, command = blocks("From any Kafka Connect source")
    results = labelled_by(command.replace("comments", "strings.public.reviews"))
    assert [each["label"] for each in results] == ["positive", "negative"]


@pytest.fixture(scope="module")
def shell(topics, tmp_path_factory):
    """Runs a block beside a topic of results, in which post 1 came twice and changed."""
    folder = tmp_path_factory.mktemp("recipes")
    (folder / "subjects.json").write_text('{"Nagad": []}')
    posts = [("1", GOOD), ("2", f"Nagad: {GOOD}"), ("3", "https://example.org"), ("1", AWKWARD)]
    with Line(topics, "librdkafka", folder).create() as line:
        documents = ({"id": n, "text": t, "created_at": YESTERDAY.isoformat()} for n, t in posts)
        line.send([Record(json.dumps(document).encode()) for document in documents])
        line.drain("--subjects", folder / "subjects.json", "--keep", "text")
    find("kcat")

    def run(block, **variables):
        block = block.replace("localhost:9092", topics.servers).replace(
            "tweets.labelled", line.output
        )
        script = f'motamot() {{ {shlex.quote(sys.executable)} -m motamot "$@"; }}\n{block}'
        variables["MOTAMOT_BOOTSTRAP_SERVERS"] = topics.servers
        return output("bash", "-eo", "pipefail", "-c", script, cwd=folder, **variables)

    run.folder = Path(folder)
    return run


def test_duckdb_holds_the_last_result_of_each_post(shell):
    find("duckdb")
    load, count = blocks("Results into DuckDB")
    shell(load)
    assert shell(count).split() == ["subject,label,posts", "Nagad,negative,1", "Nagad,positive,1"]
    query = "SELECT id, label, epoch(created_at) AS at, source FROM results ORDER BY id"
    rows = json.loads(shell(f"duckdb -json results.duckdb '{query}'"))
    assert [row["label"] for row in rows] == ["negative", "positive", None]
    assert (rows[0]["at"], rows[0]["source"]) == (YESTERDAY.timestamp(), {"text": AWKWARD})


def test_postgresql_holds_the_last_result_of_each_post_however_often_it_is_loaded(
    shell, database, psql
):
    sql, load = blocks("Results into PostgreSQL")
    (shell.folder / "load.sql").write_text(sql)
    shell(load + load, **database)
    rows = psql(
        "SELECT id, label, subject_labels->>'Nagad', source->>'text' FROM results ORDER BY 1"
    )
    assert [row[:3] for row in rows] == [
        ["1", "negative", "negative"],
        ["2", "positive", "positive"],
        ["3", "", ""],
    ]
    assert rows[0][3].startswith(AWKWARD.partition("\0")[0] + "\ufffd")


def test_the_morning_report_covers_yesterday(shell):
    (command,) = blocks("A report every morning")
    shell(command)
    assert f"{YESTERDAY:%b %Y}, 00:00 to 24:00" in (shell.folder / "yesterday.html").read_text(
        "utf-8"
    )
    _, whole, nagad = openpyxl.load_workbook(shell.folder / "yesterday.xlsx").active.values
    hour = YESTERDAY.replace(minute=0, second=0, tzinfo=None)
    assert (whole[:2], nagad[:4]) == (("All posts", hour), ("Nagad", hour, "Asia/Dhaka", 2))
