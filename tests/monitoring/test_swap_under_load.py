import itertools
import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from motamot import Classifier
from motamot.model.bundle import GRAPH
from tests.bundles import renamed_copy
from tests.monitoring.releases import point
from tests.monitoring.scraping import Scrape
from tests.service.workers import posts


@contextmanager
def load(line):
    """Keeps numbered posts flowing, and yields the list of those sent."""
    sent, stop = [], threading.Event()

    def send():
        producer = line.topics.producer()
        while not stop.wait(0.02):
            numbers = range(len(sent), len(sent) + 50)
            for record in posts(numbers):
                producer.produce(line.input, record.value)
            assert producer.flush(120) == 0
            sent.extend(numbers)

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        try:
            yield sent
        finally:
            stop.set()
        sending.result()


def test_models_change_under_load_and_every_post_comes_out_once(line, tmp_path):
    bundles = {name: renamed_copy(tmp_path / name, name) for name in ("one", "two", "three")}
    versions = [Classifier.load(folder).version for folder in bundles.values()]
    link = point(tmp_path / "current", "one")
    worker = line.create(3).start("--model", link)

    def after(result, times):
        """Waits for that attempt, and then for more posts."""

        def tried():
            return Scrape(worker.url).sum("model_swaps_total", result=result) >= times

        worker.until(tried, f"{result} {times} times")
        before = worker.total("motamot_posts_total")
        worker.until(lambda: worker.total("motamot_posts_total") > before + 500, "more posts")

    with load(line) as sent:
        after("swapped", 0)
        point(link, "two")
        after("swapped", 1)
        partial = shutil.copytree(bundles["three"], tmp_path / "partial")
        (partial / GRAPH).write_bytes((partial / GRAPH).read_bytes()[:4096])
        point(link, "partial")
        after("refused", 1)
        assert worker.status("/readyz") == 200
        partial.rename(tmp_path / "retired")
        bundles["three"].rename(partial)
        after("swapped", 2)
        worker.process.send_signal(signal.SIGHUP)
        after("unchanged", 1)
    worker.until(line.caught_up, "the last commit")
    log = list(map(json.loads, worker.stop().splitlines()))

    assert line.ids() == sent
    results = sorted(line.topics.scan(line.output), key=lambda r: (r.partition, r.offset))
    for _, records in itertools.groupby(results, lambda record: record.partition):
        models = (json.loads(record.value)["model"] for record in records)
        assert [model for model, _ in itertools.groupby(models)] == versions
    assert [entry["model"] for entry in log if "licence" in entry] == [*versions, versions[-1]]
    assert any("checksum" in entry["message"] for entry in log if entry["level"] == "error")
