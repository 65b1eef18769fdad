"""From labelled files to results on Apache Kafka."""

import json
import subprocess
import sys

import pytest

from tests.training import corpora


def motamot(*arguments):
    done = subprocess.run([sys.executable, "-m", "motamot", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture(scope="module")
def bundle(kafka_installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    examples = corpora.write(folder / "train.jsonl", corpora.posts(300))
    motamot("train", examples, "--out", folder / "bundle", "--epochs", "2")
    return folder / "bundle"


def test_two_workers_give_each_post_once_with_the_result_that_label_gives(line, bundle, tmp_path):
    path = corpora.write(tmp_path / "posts.jsonl", corpora.posts(1200, seed=1))
    rows = enumerate(map(json.loads, path.read_text().splitlines()))
    path.write_text("".join(json.dumps({"id": str(n), **row}) + "\n" for n, row in rows))
    expected = motamot("label", path, "--model", bundle).splitlines()
    assert len(expected) == 1200

    line.create(6)
    workers = [line.start("--model", bundle) for _ in range(2)]
    workers[0].until(lambda: [len(w.owned()) for w in workers] == [3, 3], "three partitions each")
    line.command("feed", path).succeeds()
    for worker in workers:
        worker.until(line.caught_up, "the commit")
        worker.until(lambda w=worker: w.total("motamot_posts_total") > 0, "its share")
    assert sorted(record.value for record in line.topics.scan(line.output)) == sorted(expected)
