"""A short `make chaos`, and proof that its audit can fail."""

import json
from collections import Counter
from itertools import product

import pytest

from tests.chaos.audit import Findings, audit, audit_line
from tests.chaos.faults import ROUND, run_faults, schedule
from tests.chaos.fleet import record
from tests.kafka.topics import Record
from tests.service.saboteur import HOLDING


@pytest.mark.timeout(900)
def test_nothing_is_lost_to_one_fault_of_each_kind(kafka_installed, tmp_path):
    kinds = list(product(["kafka-python", "librdkafka"], ["at-least-once", "exactly-once"]))
    findings = run_faults(kinds, posts=12_000, faults=6, seed=1, folder=tmp_path)
    for kind in kinds:
        assert (findings[kind].posts, findings[kind].bad_records) == (11_880, 120), kind
        assert findings[kind].routed > 1000, kind
        assert findings[kind].breaches(kind[1]) == {}, kind


def test_a_schedule_repeats_with_its_seed_and_holds_every_kind():
    assert schedule(30, 1) == schedule(30, 1) != schedule(30, 2)
    assert set(schedule(6, 1)) == set(ROUND)
    assert min(Counter(schedule(30, 1)).values()) >= 2


@pytest.mark.parametrize(("fault", "lost"), [("", 0), ("commit_too_early,", 100)])
def test_the_audit_catches_a_worker_that_commits_too_early(line, fault, lost):
    line.create()
    line.send(map(record, range(300)))
    flags = "--group-instance-id", "only", "--batch-size", "100"
    killed = line.start(*flags, fault=fault + "hold_before_storing")
    killed.logged(HOLDING)
    killed.kill()
    line.drain(*flags)
    assert audit_line(line).lost == lost


def test_the_audit_counts_each_kind_of_breach():
    inputs = [Record(b'{"id":"%d"}' % n, b"k", None, 0, n) for n in range(4)]
    inputs += [Record(b"bad", b"k", None, 0, offset) for offset in (4, 5)]
    results = [Record(json.dumps({"id": n, "label": None}), b"k") for n in "02219"]
    fields = {"topic": b"raw", "partition": b"0", "offset": b"4"}
    place = [(f"motamot.dead.{name}", value) for name, value in fields.items()]
    letters = [Record(b"bad", b"k", place), Record(b"altered", b"k", place)]

    found = audit({"raw": inputs}, results, letters)
    assert found == Findings(posts=4, bad_records=2, lost=2, twice=1, out_of_order=1, invented=2)
    assert set(found.breaches("at-least-once")) == {"lost", "invented"}
    assert len(found.breaches("exactly-once")) == 4


def test_the_audit_holds_a_route_to_the_same_promises():
    inputs = {"raw": [Record(b'{"id":"%d"}' % n, b"k", None, 0, n) for n in range(4)]}
    labels = enumerate(["negative", "negative", "negative", "positive"])
    results = [Record(json.dumps({"id": n, "label": label}), b"k") for n, label in labels]
    assert audit(inputs, results, [], results[:3]) == Findings(4, 0, 0, 0, 0, 0, routed=3)
    routed = [results[n] for n in (1, 0, 0, 3)]
    assert audit(inputs, results, [], routed) == Findings(4, 0, 1, 1, 2, 1, routed=3)
