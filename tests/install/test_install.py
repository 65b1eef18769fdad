"""What users install works away from the checkout, with no training library beside it."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.kafka.topics import Record
from tests.service.workers import ROOT, Line

PACKAGED = ["worker", "export", "training"]
BESIDE_THEM = ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]
TRAINING_LIBRARIES = ["torch", "sklearn"]

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd, stdin=None):
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Holds `venv`, and in `source` a repository of the checkout as it is now, edits included."""
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    for package in PACKAGED:
        shutil.copytree(ROOT / package, source / package)
    for name in BESIDE_THEM:
        shutil.copy(ROOT / name, source)
    author = "-c", "user.name=test", "-c", "user.email=test@example.com"
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *author, "commit", "--no-gpg-sign", "--message", "Copy", cwd=source)
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def motamot(request, elsewhere):
    pip = elsewhere / "venv/bin/pip", "--disable-pip-version-check"
    if request.param == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", "./source", cwd=elsewhere)
        (requirement,) = (elsewhere / "dist").glob("*.whl")
    else:
        requirement = f"git+{(elsewhere / 'source').as_uri()}"
    run(*pip, "install", "--no-compile", requirement, cwd=elsewhere)
    yield elsewhere / "venv/bin/motamot"
    run(*pip, "uninstall", "--yes", "motamot", cwd=elsewhere)


def test_it_brings_no_training_library_and_uses_nothing_of_the_checkout(motamot, elsewhere):
    names = [*TRAINING_LIBRARIES, "motamot"]
    script = (
        f"from importlib.util import find_spec as f\nfor n in {names}: print(f(n) and f(n).origin)"
    )
    *libraries, worker = run(motamot.with_name("python"), "-c", script, cwd=elsewhere).splitlines()
    assert libraries == ["None", "None"]
    assert worker.startswith(str(elsewhere / "venv"))


def test_demo(motamot, elsewhere):
    table = run(motamot, "demo", cwd=elsewhere)
    assert "positive" in table
    assert "অসাধারণ" in table


def test_label(motamot, elsewhere):
    result = run(motamot, "label", cwd=elsewhere, stdin="I love it, wonderful!\n")
    assert json.loads(result)["label"] == "positive"


def test_run(motamot, elsewhere, topics, tmp_path):
    with Line(topics, "kafka-python", tmp_path) as line:
        line.create()
        # Each codec is a library of its own, which the install must have brought.
        for codec in ("snappy", "lz4", "zstd"):
            post = Record(json.dumps({"text": "I love it, wonderful! " * 20}))
            line.send([post], {"compression.type": codec})
        line.drain(program=[motamot], cwd=elsewhere)
        assert [result["label"] for result in line.results()] == ["positive"] * 3
