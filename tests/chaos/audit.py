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
    """Results and dead letters that match no input."""

    def breaches(self, delivery):
        forbidden = ["lost", "invented"]
        if delivery == "exactly-once":
            forbidden += ["twice", "out_of_order"]
        return {name: getattr(self, name) for name in forbidden if getattr(self, name)}


def audit(inputs, results, letters):
    """Each argument is a topic's records. Every post's id is a number, and no two are the same."""
    posts, bad = {}, {}
    for record in inputs:
        try:
            posts[int(json.loads(record.value)["id"])] = record.key, record.offset
        except (ValueError, KeyError):
            bad[record.partition, record.offset] = record.key, record.value

    seen, latest = Counter(), {}
    out_of_order = invented = 0
    for record in results:
        result = json.loads(record.value)
        number = int(result["id"])
        key, offset = posts.get(number, (None, None))
        if offset is None or key not in (None, record.key) or "label" not in result:
            invented += 1
            continue
        seen[number] += 1
        out_of_order += offset < latest.get(record.key, 0)
        latest[record.key] = max(offset, latest.get(record.key, 0))
    for record in letters:
        headers = dict(record.headers)
        place = int(headers["motamot.dead.partition"]), int(headers["motamot.dead.offset"])
        if bad.get(place) == (record.key, record.value):
            seen[place] += 1
        else:
            invented += 1

    lost = len(posts) + len(bad) - len(seen)
    return Findings(len(posts), len(bad), lost, seen.total() - len(seen), out_of_order, invented)


def audit_line(line):
    return audit(*map(line.topics.scan, (line.input, line.output, line.dead)))
