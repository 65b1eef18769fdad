"""Judges a run from its topics alone. It imports nothing from the worker."""

import json
from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Findings:
    posts: int
    bad_records: int
    lost: int
    twice: int
    out_of_order: int
    """Results that come after that of a later post with the same key."""
    invented: int
    """Results and dead letters that match no input, and routed results that are not negative."""
    routed: int = 0
    """Negative results. The other counts cover their copies on the route's topic too."""

    def breaches(self, delivery):
        forbidden = ["lost", "invented"]
        if delivery == "exactly-once":
            forbidden += ["twice", "out_of_order"]
        return {name: getattr(self, name) for name in forbidden if getattr(self, name)}


def audit(inputs, results, letters, routed=None):
    """`inputs` maps topics to their records; the others are a topic's records.

    Every post's id is a number, and no two are the same. `routed` should copy the negative results.
    """
    posts, bad = {}, {}
    for topic, records in inputs.items():
        for record in records:
            try:
                posts[int(json.loads(record.value)["id"])] = record.key, record.offset
            except (ValueError, KeyError):
                bad[topic, record.partition, record.offset] = record.key, record.value

    faults = Counter()
    labels = _check_results(results, posts, faults)
    negative = {number: posts[number] for number, label in labels.items() if label == "negative"}
    if routed is None:
        negative = {}
    _check_results(routed or (), negative, faults)

    seen = Counter()
    for record in letters:
        headers = {name.removeprefix("motamot.dead."): value for name, value in record.headers}
        place = headers["topic"].decode(), int(headers["partition"]), int(headers["offset"])
        if bad.get(place) == (record.key, record.value):
            seen[place] += 1
        else:
            faults["invented"] += 1
    faults.update(lost=len(bad) - len(seen), twice=seen.total() - len(seen))
    counts = (faults[name] for name in ("lost", "twice", "out_of_order", "invented"))
    return Findings(len(posts), len(bad), *counts, len(negative))


def _check_results(records, posts, faults):
    """Adds to `faults`, and returns the label of each post that has a result."""
    labels, latest = {}, {}
    for record in records:
        result = json.loads(record.value)
        number = int(result["id"])
        key, offset = posts.get(number, (None, None))
        if offset is None or key not in (None, record.key) or "label" not in result:
            faults["invented"] += 1
            continue
        faults["twice"] += number in labels
        faults["out_of_order"] += offset < latest.get(record.key, 0)
        labels[number], latest[record.key] = result["label"], max(offset, latest.get(record.key, 0))
    faults["lost"] += len(posts) - len(labels)
    return labels


def audit_line(line, inputs=None, routed=None):
    scan = line.topics.scan
    inputs = {topic: scan(topic) for topic in inputs or [line.input]}
    return audit(inputs, scan(line.output), scan(line.dead), routed and scan(routed))
