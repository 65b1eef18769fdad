"""A model that takes a large part of a second over a post keeps every limit on time."""

import json
import re

from tests.bundles import renamed_copy
from tests.monitoring.releases import point
from tests.service.saboteur import SLOW_LIMIT, SLOW_SECONDS
from tests.service.workers import posts

DEADLINE = 12


def page(numbers):
    return json.dumps({"data": [{"id": str(n), "text": "good"} for n in numbers]}).encode()


def steps(worker):
    return list(map(int, re.findall(r"Taking (\d+) posts", worker.log)))


def test_a_page_that_outlasts_every_timeout_is_labelled_once(line, tmp_path):
    count = int((DEADLINE + 1) / SLOW_SECONDS)
    line.create().send([page(range(count)), *posts([count])])
    interval = "max.poll.interval.ms" if line.client == "librdkafka" else "max_poll_interval_ms"
    worker = line.start(
        *("--model", renamed_copy(tmp_path / "slow", "slow"), "--delivery", "exactly-once"),
        *("--retry-deadline", DEADLINE, "--stall-timeout", "6"),
        *("--session-timeout", "6", "--consumer-config", f"{interval}=6000"),
        fault="slow_model",
    )
    worker.logged("Taking")
    health = set()
    worker.until(lambda: health.add(worker.status("/healthz")) or line.caught_up(), "the page")
    assert health == {200}
    assert line.ids() == list(range(count + 1))
    assert (sum(steps(worker)), max(steps(worker))) == (count + 1, SLOW_LIMIT)


def test_batches_shrink_at_a_swap_and_sigterm_gives_up_a_long_page(line, tmp_path):
    for name in ("fast", "slow"):
        renamed_copy(tmp_path / name, name)
    worker = line.create().start("--model", point(tmp_path / "current", "fast"), fault="slow_model")
    worker.until(worker.owned, "a partition")
    point(tmp_path / "current", "slow")
    worker.logged("Serving model slow")
    line.send([*posts(range(20)), page(range(20, 10_000))])
    worker.until(lambda: sum(steps(worker)) > 30, "the page")
    worker.stop()

    assert max(steps(worker)) == SLOW_LIMIT
    assert 20 - SLOW_LIMIT < line.committed()[0] <= 20
    assert line.ids() == list(range(line.committed()[0]))
