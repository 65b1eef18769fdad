import logging
import shutil
import signal
import threading
from contextlib import contextmanager

import pytest

from motamot import Classifier
from motamot.errors import BundleError
from motamot.model.bundle import GRAPH, MANIFEST
from motamot.service.swap import ModelFolder, Reloader
from tests.bundles import renamed_copy
from tests.kafka.waiting import wait_for
from tests.monitoring.releases import point
from tests.monitoring.scraping import Scrape, get


@pytest.fixture
def old(tmp_path):
    return renamed_copy(tmp_path / "old", "old")


@pytest.fixture
def new(tmp_path):
    return renamed_copy(tmp_path / "new", "new")


@contextmanager
def watching(path, monitor, interval=1):
    with Reloader(interval) as reloader:
        yield reloader.watch(ModelFolder(path, monitor))


def serves(models, name):
    wait_for(lambda: models.current.manifest.name == name, f"the model {name}")


def tried(monitor, result, times=1):
    wait_for(lambda: Scrape(monitor.url).sum("model_swaps_total", result=result) >= times, result)
    return Scrape(monitor.url)


def test_a_renamed_folder_is_served_and_logged_with_its_licence(monitor, old, new, caplog):
    caplog.set_level(logging.INFO, "motamot")
    with watching(old, monitor, interval=0.02) as models:
        old.rename(old.with_name("retired"))
        new.rename(old)
        scrape = tried(monitor, "swapped")
        model = models.current
    assert model.manifest.name == "new"
    assert scrape.by("model_info", "version") == {model.version: 1}
    assert model.version in caplog.messages[-1]
    assert model.manifest.licence in caplog.messages[-1]


@pytest.mark.parametrize("below_link", ["", "bundle"])
def test_a_swapped_symlink_is_followed_there_and_back(monitor, tmp_path, below_link):
    for name in ("old", "new"):
        renamed_copy(tmp_path / name / below_link, name)
    link = point(tmp_path / "current", "old")
    with watching(link / below_link, monitor, interval=0.02) as models:
        for name in ("new", "old"):
            point(link, name)
            serves(models, name)


def test_sighup_loads_at_once_and_its_handler_is_put_back(monitor, old, new, tmp_path):
    before = signal.getsignal(signal.SIGHUP)
    link = point(tmp_path / "current", old)
    with watching(link, monitor, interval=3600) as models:
        signal.raise_signal(signal.SIGHUP)
        tried(monitor, "unchanged")
        point(link, new)
        signal.raise_signal(signal.SIGHUP)
        serves(models, "new")
    assert signal.getsignal(signal.SIGHUP) is before


DAMAGE = {
    "checksum": lambda folder: (folder / GRAPH).write_bytes((folder / GRAPH).read_bytes()[:1000]),
    MANIFEST: lambda folder: (folder / MANIFEST).write_text('{"format_ver'),
    GRAPH: lambda folder: (folder / GRAPH).unlink(),
    "does not exist": shutil.rmtree,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_bundle_is_refused_until_it_is_whole(monitor, old, new, tmp_path, caplog, cause):
    partial = shutil.copytree(new, tmp_path / "partial")
    DAMAGE[cause](partial)
    link = point(tmp_path / "current", old)
    monitor.set_broker_ready(True)
    with watching(link, monitor, interval=0.02) as models:
        point(link, partial)
        assert tried(monitor, "refused").sum("model_refused") == 1
        assert models.current.manifest.name == "old"
        assert get(f"{monitor.url}/readyz")[0] == 200
        (refusal,) = (record for record in caplog.records if record.levelname == "ERROR")
        assert cause in refusal.getMessage()
        assert not refusal.exc_info

        shutil.copytree(new, partial, dirs_exist_ok=True)
        assert tried(monitor, "swapped").sum("model_refused") == 0
        assert models.current.manifest.name == "new"


def test_the_old_model_serves_while_the_new_one_loads(monitor, old, new, tmp_path, monkeypatch):
    loading, go_on, load = threading.Event(), threading.Event(), Classifier.load

    def slow_load(path, **options):
        loading.set()
        go_on.wait(60)
        return load(path, **options)

    link = point(tmp_path / "current", old)
    with watching(link, monitor, interval=0.02) as models:
        monkeypatch.setattr(Classifier, "load", slow_load)
        point(link, new)
        assert loading.wait(60)
        assert models.current.manifest.name == "old"
        go_on.set()
        serves(models, "new")


def test_a_bad_bundle_at_the_start_is_an_error(monitor, tmp_path):
    before = signal.getsignal(signal.SIGHUP)
    with pytest.raises(BundleError, match="does not exist"), watching(tmp_path / "no", monitor):
        pass
    assert signal.getsignal(signal.SIGHUP) is before
