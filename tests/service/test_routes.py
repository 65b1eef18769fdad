"""--route, and the subjects file that it may name."""

import json

import pytest

from tests.kafka.topics import Record
from tests.monitoring.releases import point
from tests.service.saboteur import HOLDING
from tests.service.workers import posts

TEXTS = ["Nagad is terrible, I hate it", "I love Nagad", "Robi is terrible, I hate it", "I love it"]


def about_brands(first):
    documents = ({"id": str(n), "text": text} for n, text in enumerate(TEXTS, first))
    return [Record(json.dumps(each).encode(), b"user", [("trace", b"1")]) for each in documents]


def subjects(folder, name, content):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return point(folder / "subjects.json", name)


def test_routes_copy_what_matches_and_follow_the_subjects_file(line, tmp_path):
    support, praise = line.create().topics.create(), line.topics.create()
    worker = line.start(
        *("--subjects", subjects(tmp_path, "one", {"Nagad": [], "Gone": []})),
        *("--route", f"{support}:label=negative,subject=Nagad"),
        *(
            "--route",
            f"{praise}:label=positive",
            "--route",
            f"{praise}:subject=Nagad,label=positive",
        ),
    )

    def label(first):
        line.send(about_brands(first))
        worker.until(lambda: worker.total("motamot_records_total") == first + 4, "the posts")

    def swap(result, times, *file):
        subjects(tmp_path, *file)
        worker.until(
            lambda: worker.total("motamot_subjects_swaps_total", result=result) == times, result
        )
        return worker.total("motamot_subjects_refused")

    label(0)
    assert swap("refused", 1, "damaged", "{") == 1
    assert swap("refused", 2, "lacks the routed subject", {"Robi": []}) == 1
    label(4)
    assert swap("swapped", 1, "two", {"Nagad": [], "Robi": []}) == 0
    label(8)

    assert (line.ids(support), line.ids(praise)) == ([0, 4, 8], [1, 3, 5, 7, 9, 11])
    assert line.topics.read(support)[0][:3] == line.topics.read(line.output)[0][:3]
    assert worker.total("motamot_routed_results_total", topic=support) == 3
    negative = {
        sample.labels["subject"]: sample.value
        for sample in worker.samples("motamot_subject_posts_total")
        if sample.labels["label"] == "negative"
    }
    assert negative == {"Nagad": 3, "Robi": 1}


def test_a_route_is_in_the_transaction_of_its_batch(line):
    routed = line.create().topics.create()
    line.send(posts(range(8)))
    flags = "--delivery", "exactly-once", "--group-instance-id", "a", "--route"
    killed = line.start(*flags, f"{routed}:label=negative", fault="hold_before_committing")
    killed.logged(HOLDING)
    killed.kill()
    assert line.topics.ends(routed)[0] > 0
    line.drain(*flags, f"{routed}:label=negative")
    negative = sorted(int(each["id"]) for each in line.results() if each["label"] == "negative")
    assert line.ids(routed) == negative != []


@pytest.mark.parametrize("client", ["librdkafka"])
def test_a_wrong_condition_or_subject_is_refused_at_start(line, tmp_path):
    file = subjects(tmp_path, "one", {"Nagad": []})
    for condition, cause in {"label=angry": "no label", "subject=Nogod": "no subject"}.items():
        assert cause in line.start("--subjects", file, "--route", f"a:{condition}").fails(2)
