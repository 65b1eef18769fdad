import csv
import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from motamot.cli.label import command as label
from motamot.cli.report import command
from motamot.errors import MotamotError, SettingsError
from motamot.model.predictions import LABELS
from tests.kafka.topics import Record
from tests.reports.pages import MARKUP, Page

START = datetime(2026, 5, 1, tzinfo=UTC)
MIXES = {"negative": 2, "neutral": 3, "positive": 3}


def result(when=0.5, label="negative", text=None, about=None, **fields):
    """`when` is hours from START, or the time as it is written. Each has an id of its own."""
    result.count = getattr(result, "count", 0) + 1
    time = (START + timedelta(hours=when)).isoformat() if isinstance(when, int | float) else when
    return {
        "id": f"post-{result.count}",
        "label": label,
        "strength": "weak" if label in ("negative", "positive") else None,
        "confidence": label and 0.9,
        "score": label and -0.5,
        "model": "default-3f9a1c",
        "created_at": time,
        "subjects": list(about or ()),
        "subject_labels": about if isinstance(about, dict) else None,
        "source": text and {"text": text},
    } | fields


def hours(volumes, about=("Nagad",)):
    """Eight posts in the usual mix for each unit of each hour's volume."""
    return [
        result(hour + 0.5, label, about=about)
        for hour, volume in enumerate(volumes)
        for label, count in MIXES.items()
        for _ in range(count * volume)
    ]


class Outputs:
    def __init__(self, folder, done):
        self.status, self.said = done.exit_code, done.stderr
        self.page = Page(folder / "report.html")
        with (folder / "report.csv").open(encoding="utf-8-sig", newline="") as file:
            self.rows = list(csv.DictReader(file))

    def column(self, name, subject="All posts"):
        rows = [row for row in self.rows if row["subject"] == subject and row[name]]
        return {row["period"]: int(row[name]) if row[name].isdigit() else row[name] for row in rows}


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(results, *more):
        if results is not None:
            lines = (each if isinstance(each, str) else json.dumps(each) for each in results)
            (tmp_path / "results.jsonl").write_text("\n".join(lines))
            more = ("results.jsonl", *more)
        arguments = [*more, "-o", "report.html", "-o", "report.csv"]
        return Outputs(tmp_path, CliRunner().invoke(command, arguments, catch_exceptions=False))

    return run


def test_each_subject_has_its_own_label_and_complaints(report):
    both = {"bKash": "positive", "Nagad": "negative"}
    made = report(
        [
            result(about=both, text="bKash works, Nagad fails", complaint=True, strength="strong"),
            result(label="positive", about=both, text="Nagad is slow but bKash is great"),
            result(label=None, about=["Nagad"], reason="unsupported_language"),
            result(label="neutral"),
        ]
    )
    names = "posts", *LABELS, "declined", "strong_negative", "strong_positive", "complaints"
    assert {row["subject"]: [int(row[name]) for name in names] for row in made.rows} == {
        "All posts": [4, 1, 1, 1, 1, 1, 0, 1],
        "Nagad": [3, 2, 0, 0, 1, 1, 0, 1],
        "bKash": [2, 0, 0, 2, 0, 0, 0, 0],
    }
    assert made.page.text.count("bKash works, Nagad fails") == 1


def test_a_planted_spike_is_marked_with_the_posts_behind_it(report):
    planted = [
        *(result(14.2, about=["Nagad"], text="টাকা কেটে নিল", complaint=True) for _ in range(30)),
        *(result(15.2, about=["Nagad"], text=f"down {n}", score=-n / 10) for n in range(20)),
        result(14.3, about=["Nagad"], text="RT টাকা কেটে নিল", score=-3),
        result(3.5, about=["Nagad"], text="an earlier grumble", score=-3),
    ]
    made = report([*hours([1] * 24), *hours([4] * 24, ["Robi"]), *planted], "--time-zone", "+6")
    risen = dict.fromkeys(["2026-05-01T20:00:00", "2026-05-01T21:00:00"], "negative and complaints")
    assert (made.column("spike", "Nagad"), made.column("spike", "Robi")) == (risen, {})
    assert made.page.tags.count("article") == 1
    card = made.page.text.partition("Nagad · 1 May 2026, 20:00 to 22:00")[2].partition("Robi")[0]
    assert card.startswith(
        "55 negative posts, against a usual 4. 30 complaints, against a usual 0."
    )
    assert card.index("টাকা কেটে নিল") < card.index("posted 30 times") < card.index("down 19")
    assert "down 15" not in card
    assert "RT" not in card
    assert "an earlier grumble" not in made.page.text


@pytest.mark.parametrize(
    ("volumes", "extra", "spikes"),
    [
        pytest.param([1] * 9 + [20] * 8 + [1] * 7, {}, [], id="office hours"),
        pytest.param([0] * 9 + [9] * 5 + [0] * 19 + [9] * 5, {}, [], id="gaps in collection"),
        pytest.param([1] * 24, {5: 7}, [], id="under the floor"),
        pytest.param([20] * 24, {5: 70}, [], id="under three times"),
        pytest.param([1] * 24, {0: 30}, [0], id="the first hour"),
        pytest.param([1] * 12 + [15] + [1] * 11, {}, [12], id="everything surges"),
        pytest.param([2] * 24, dict.fromkeys(range(14, 24), 40), range(14, 24), id="a long crisis"),
        pytest.param([1, 1], {1: 50}, [], id="nothing to compare with"),
    ],
)
def test_what_is_a_spike(report, volumes, extra, spikes):
    planted = [result(hour + 0.1, about=["Nagad"]) for hour, n in extra.items() for _ in range(n)]
    made = report([*hours(volumes), *planted])
    assert [int(period[11:13]) for period in made.column("spike", "Nagad")] == list(spikes)


def test_chance_makes_no_spike(report):
    counts = np.random.default_rng(0).poisson(3, (30, 96))
    posts = [
        result(hour + 0.5, about=[f"brand {brand}"])
        for (brand, hour), count in np.ndenumerate(counts)
        for _ in range(count)
    ]
    assert counts.max() >= 10
    assert not any(row["spike"] for row in report(posts).rows)


@pytest.mark.parametrize(
    ("times", "arguments", "expected"),
    [
        (["2026-05-01T17:59:59Z", "2026-05-01T18:00:00Z"], ["Asia/Dhaka", "--by", "day"],
         {"2026-05-01": 1, "2026-05-02": 1}),
        (["2026-05-01T10:29:00Z", "2026-05-01T10:31:00Z"], ["asia/kolkata"],
         {"2026-05-01T15:00:00": 1, "2026-05-01T16:00:00": 1}),
        (["2026-05-01T09:30:00", "2026-05-01T03:30:00Z"], ["UTC+06:00"],
         {"2026-05-01T09:00:00": 2}),
        (["2026-05-01", "2026-05-02T00:00:00"], ["-05:00"], {"2026-05-01": 1, "2026-05-02": 1}),
        (["2026-10-24T23:30:00Z", "2026-10-25T23:30:00Z"], ["Europe/London", "--by", "day"],
         {"2026-10-25": 2}),
        (["2026-05-01T05:00:00Z", "2026-05-09T05:00:00Z", None, "9999-12-31T23:59:59-12:00"],
         ["UTC"], {"2026-05-01": 1, "2026-05-09": 1, "": 2}),
        (["2026-04-30T17:59:00Z", "2026-04-30T18:00:00Z", "2026-05-01T18:00:00Z", None],
         ["Asia/Dhaka", "--since", "2026-05-01", "--until", "2026-05-02"],
         {"2026-05-01T00:00:00": 1}),
    ],
)  # fmt: skip
def test_periods_follow_the_zones_own_clock(report, times, arguments, expected):
    assert report(map(result, times), "--time-zone", *arguments).column("posts") == expected


def test_a_few_old_posts_do_not_squeeze_the_day(report):
    made = report([*hours([1] * 24), result("2019-03-01T10:00:00Z")])
    assert len(made.column("posts")) == 25
    assert made.column("posts")[""] == 1
    assert "1 post dated far from the rest" in made.page.text


def test_a_repeat_counts_once_and_two_files_row_numbers_are_no_repeats(report):
    once = result(about=["Nagad"])
    numbered = [result(id="1", text=text) for text in ("bad", "worse", "worse")]
    made = report([once, *numbered, once, once | {"label": "neutral", "model": "newer"}])
    assert [(row["posts"], row["neutral"]) for row in made.rows] == [("3", "1"), ("1", "1")]
    assert "3 records that repeated another" in made.page.text


def test_results_with_no_subject_time_or_text_still_give_a_report(report):
    made = report([result(None, id="the-worst", score=-3), result(None, "positive")])
    assert made.column("posts") == {"": 2}
    assert "figure" not in made.page.tags
    assert "Strongest negative posts" in made.page.text
    assert "the-worst" in made.page.text
    for option in ("--time-field", "--subjects", "--keep text"):
        assert option in made.said


def test_one_subject_can_be_reported_alone(report):
    posts = [result(about=["Nagad", "Robi"]), result(about=["Robi"], text="Robi is awful")]
    made = report(posts, "--subject", "nagad")
    assert [(row["subject"], row["posts"]) for row in made.rows] == [
        ("All posts", "1"),
        ("Nagad", "1"),
    ]
    assert "Robi" not in made.page.text


def test_users_text_stays_text_in_every_output(report, tmp_path):
    hostile, formula = f"\u202e\x1b[2J{MARKUP}", "=1+1"
    planted = [
        result(5.5, about=[hostile, formula], text=hostile, id=f"{hostile}{n}", model=hostile)
        for n in range(30)
    ]
    more = "--title", hostile, "-o", "report.xlsx", "-o", "report.parquet"
    made = report([*hours([1] * 9), *planted], *more)
    assert made.page.text.count(f"��[2J{MARKUP}") >= 7
    assert made.column("posts", f"'{formula}")
    cells = openpyxl.load_workbook(tmp_path / "report.xlsx").active["A"]
    assert [cell.data_type for cell in cells if cell.value == formula] == ["s"]
    table = pyarrow.parquet.read_table(tmp_path / "report.parquet").to_pylist()
    assert (table[0]["period"], table[0]["posts"]) == (datetime(2026, 5, 1), 8)


def test_lines_that_are_no_results_are_named_and_the_rest_are_counted(report):
    made = report([result(), "{cut off", '{"text": "raw"}', result()])
    assert (made.status, sum(made.column("posts").values())) == (1, 2)
    assert "results.jsonl, line 2: not a result" in made.said
    assert "2 records that held no result" in made.page.text


@pytest.mark.parametrize(
    ("results", "arguments", "error", "cause"),
    [
        ([], [], MotamotError, "found no results"),
        (['{"text": "raw"}'], [], MotamotError, "1 record that `motamot label`"),
        ([result()], ["--since", "2027-01-01"], MotamotError, "outside --since and --until"),
        ([result()], ["--since", "01/05/2026"], SettingsError, "is not a time"),
        ([result()], ["--since", "today", "--until", "today"], SettingsError, "the next day"),
        ([result()], ["--since", "2020-01-01", "--by", "hour"], SettingsError, "--by day"),
        ([result()], ["--time-zone", "Kolkata"], SettingsError, "such as Asia/Kolkata"),
        ([result(about=["Robi"])], ["--subject", "Roby"], SettingsError, "They mention Robi"),
        ([result()], ["--topic", "results"], SettingsError, "not both"),
        ([result()], ["-o", "report.pdf"], SettingsError, r"\.html"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_file(
    report, tmp_path, results, arguments, error, cause
):
    with pytest.raises(error, match=cause):
        report(results, *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["results.jsonl"]


@pytest.mark.parametrize("name", ["labelled.jsonl.gz", "labelled.csv", "labelled.xlsx"])
def test_it_reads_what_label_writes(report, tmp_path, name):
    (tmp_path / "subjects.json").write_text('{"Nagad": ["নগদ"]}', encoding="utf-8")
    (tmp_path / "posts.csv").write_text(
        "date,text\n2026-05-01 09:30,নগদ খুব খারাপ জঘন্য\n2026-05-01 11:00,I love it\n", "utf-8"
    )
    arguments = ["posts.csv", "--subjects", "subjects.json", "--keep", "text", "-o", name]
    CliRunner().invoke(label, arguments, catch_exceptions=False)
    made = report(None, name)
    assert made.column("negative", "Nagad") == {"2026-05-01T09:00:00": 1}
    assert made.column("positive")["2026-05-01T11:00:00"] == 1
    assert "নগদ খুব খারাপ জঘন্য" in made.page.text


def test_a_topic_is_read_by_the_posts_own_time(report, topics, client):
    def record(hours_later, value):
        stamp = int((START + timedelta(hours=hours_later)).timestamp() * 1000)
        return Record(json.dumps(value).encode(), timestamp=stamp)

    topic = topics.create(2, {"retention.ms": "-1"})
    too_early, backlog, undated = record(1, result(-5)), record(90, result(2.5)), result(None)
    topics.send(topic, [record(-99, "unread"), too_early, record(3.5, undated), backlog, backlog])
    connection = "--bootstrap-servers", topics.servers, "--client", client
    made = report(
        None, "--topic", topic, "--since", "2026-05-01", "--until", "2026-05-02", *connection
    )
    assert made.column("posts") == {"2026-05-01T02:00:00": 1, "2026-05-01T03:00:00": 1}
    assert made.status == 0
    assert "Placed at the time of labelling: 1 post" in made.page.text


POST = st.tuples(
    st.none() | st.floats(0, 24 * 400),
    st.sampled_from([*LABELS, None]),
    st.sets(st.sampled_from("abc")),
)
ZONES = ["UTC", "Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe"]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(POST, min_size=1, max_size=40),
    st.sampled_from(ZONES),
    st.sampled_from(["hour", "day"]),
)
def test_every_post_is_counted_once_whatever_the_order_and_repeats(report, posts, zone, unit):
    results = [
        result(when, label, about=sorted(about), id=f"p{n}")
        for n, (when, label, about) in enumerate(posts)
    ]
    delivered = results + results[::3]
    random.Random(0).shuffle(delivered)
    counted = Counter()
    for row in report(delivered, "--time-zone", zone, "--by", unit).rows:
        counted.update({(row["subject"], name): int(row[name]) for name in (*LABELS, "declined")})
    assert +counted == Counter(
        (subject, label or "declined")
        for _, label, about in posts
        for subject in ("All posts", *about)
    )
