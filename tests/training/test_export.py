from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from motamot import Classifier
from motamot.cli.main import motamot
from motamot.errors import BundleError, MotamotError, SettingsError
from motamot.model.bundle import Bundle
from motamot_export import bundling
from motamot_export.bundling import make_bundle, write_bundle
from motamot_export.checkpoint import CHECKPOINT_VERSION, Checkpoint
from motamot_export.restore import read_models
from tests.training.corpora import accuracy, posts

UNSEEN = [*posts(50, seed=7).texts, "not lovely, zzxq 😡", "", "খাবারগুলো দারুণ না"]


def test_the_graph_gives_what_torch_and_scikit_learn_do_on_new_posts(checkpoint):
    bundle = make_bundle(checkpoint)
    readings, bands = Classifier(bundle).read(UNSEEN), bundle.manifest.bands
    probabilities, margins, _ = checkpoint.outputs(UNSEEN)
    np.testing.assert_allclose(readings.probabilities, probabilities, atol=0.04)
    np.testing.assert_allclose(readings.score * bands.sd + bands.mean, margins, atol=0.02)


def test_a_graph_with_another_cnn_is_refused(checkpoint, monkeypatch):
    build = bundling.build_graph
    monkeypatch.setattr(bundling, "build_graph", lambda *parts: build(*parts[:3], parts[3] / 20))
    with pytest.raises(MotamotError, match="probability differs from torch's"):
        make_bundle(checkpoint)


def test_a_graph_with_another_svm_is_refused(checkpoint, monkeypatch):
    build, arrays = bundling.build_graph, checkpoint.svm.arrays()
    other = checkpoint.svm.from_arrays(arrays | {"coefficients": -arrays["coefficients"]})
    monkeypatch.setattr(bundling, "build_graph", lambda cnn, _, *rest: build(cnn, other, *rest))
    with pytest.raises(MotamotError, match="score differs from scikit-learn's"):
        make_bundle(checkpoint)


def test_scores_centre_between_the_sides_however_skewed_the_data(checkpoint):
    sides = ["the soup was dreadful", "the soup was lovely"]
    texts, labels = [sides[0], *[sides[1]] * 9, "the soup was listed"], [0] + [2] * 9 + [1]
    bands = replace(checkpoint, dev_texts=texts, dev_labels=labels).dev_bands()
    scores = (checkpoint.outputs(sides).margins - bands.mean) / bands.sd
    np.testing.assert_allclose(scores, [-1, 1], atol=1e-4)


def test_the_network_can_be_read_back_from_its_graph(checkpoint):
    encoded = checkpoint.pipeline.encode(UNSEEN)
    restored, *_ = read_models(make_bundle(checkpoint).graph)
    with torch.no_grad():
        gap = restored(encoded).softmax(1) - checkpoint.network(encoded).softmax(1)
    assert gap.abs().max() < 0.04


def test_a_saved_checkpoint_exports_the_same_bundle(checkpoint, tmp_path):
    checkpoint.save(tmp_path / "model.npz")
    arguments = ["export", str(tmp_path / "model.npz"), "--out", str(tmp_path / "bundle")]
    version = CliRunner().invoke(motamot, arguments).stdout.strip()
    assert (
        version == Classifier.load(tmp_path / "bundle").version == make_bundle(checkpoint).version
    )


@pytest.mark.parametrize("version", range(1, CHECKPOINT_VERSION + 1))
def test_a_checkpoint_stored_in_any_format_still_exports(version):
    stored = Path(__file__).parents[1] / "model" / "formats" / str(version) / "checkpoint.npz"
    assert accuracy(Classifier(make_bundle(Checkpoint.load(stored))), posts(60, seed=3)) > 0.95


def test_a_file_that_is_no_checkpoint_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(MotamotError, match=r"notes\.txt is damaged, or is not a checkpoint"):
        Checkpoint.load(tmp_path / "notes.txt")


def test_a_bundle_that_does_not_load_leaves_the_old_one(checkpoint, tmp_path):
    good = make_bundle(checkpoint)
    write_bundle(good, checkpoint.provenance, tmp_path / "out")
    with pytest.raises(BundleError):
        write_bundle(
            Bundle(good.manifest, b"", good.lists), checkpoint.provenance, tmp_path / "out"
        )
    assert Classifier.load(tmp_path / "out").version == good.version
    assert [entry.name for entry in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["thesis.txt", "README.md", "model.onnx", "manifest.json"])
def test_a_folder_of_other_files_is_never_replaced(checkpoint, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(SettingsError, match="would be lost"):
        write_bundle(make_bundle(checkpoint), checkpoint.provenance, tmp_path)
    assert (tmp_path / name).read_text() == "mine"
