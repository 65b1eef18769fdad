import dataclasses
import json
import shutil
from pathlib import Path

import pytest

from motamot import Classifier
from motamot.errors import BundleError, SettingsError
from motamot.model.bundle import (
    DEFAULT_BUNDLE,
    GRAPH,
    LEXICON,
    MANIFEST,
    NAMES,
    ROLES,
    VOCABULARY,
    checksum,
    contents,
    read_bundle,
)
from motamot.model.folder import staged, write_files
from motamot.model.manifest import FORMAT_VERSION
from motamot.text import negation
from tests.bundles import edit_manifest, renamed_copy

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def bundle(tmp_path):
    return renamed_copy(tmp_path / "bundle", "copy")


def test_the_bundled_model_is_small():
    assert sum(file.stat().st_size for file in DEFAULT_BUNDLE.iterdir()) <= 20_000_000


@pytest.mark.parametrize("name", [GRAPH, VOCABULARY, NAMES, LEXICON, ROLES, MANIFEST])
def test_a_cut_off_or_missing_file_is_refused_by_name(tmp_path, name):
    bundle = shutil.copytree(FORMATS / str(FORMAT_VERSION) / "bundle", tmp_path / "bundle")
    file = bundle / name
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(BundleError, match=f"damaged: {name}"):
        Classifier.load(bundle)
    file.unlink()
    with pytest.raises(BundleError, match=f"cannot read {name}"):
        Classifier.load(bundle)


@pytest.mark.parametrize("field", ["format_version", "text_version"])
def test_a_newer_bundle_is_refused_as_newer_whatever_else_it_holds(bundle, field):
    edit_manifest(bundle, **{field: 99}, labels={"of": "another shape"})
    with pytest.raises(BundleError, match=r"newer than this release.*version 99"):
        Classifier.load(bundle)


@pytest.mark.parametrize(
    "change",
    [
        {"labels": ["positive", "neutral", "negative"]},
        {"bands": {"mean": 1.0, "sd": 9.0}},
        {"text": {"negation": "none"}},
        {"text": {"cleaning": "paper"}},
    ],
)
def test_sample_results_catch_settings_that_training_did_not_use(bundle, change):
    edit_manifest(bundle, **change)
    with pytest.raises(BundleError, match="does not give the results that it gave at export"):
        Classifier.load(bundle)


@pytest.mark.parametrize(
    "change", [{"name": 'a"b\n'}, {"probes": []}, {"text": {"padding": 10**9}}]
)
def test_an_unsound_manifest_is_refused(bundle, change):
    edit_manifest(bundle, **change)
    with pytest.raises(BundleError, match=f"`{next(iter(change))}` is not valid"):
        Classifier.load(bundle)


def test_a_graph_that_onnxruntime_cannot_run_is_refused(bundle):
    (bundle / GRAPH).write_bytes(b"not a graph")
    checksums = json.loads((bundle / MANIFEST).read_bytes())["checksums"]
    edit_manifest(bundle, checksums=checksums | {GRAPH: checksum(b"not a graph")})
    with pytest.raises(BundleError, match="cannot be run"):
        Classifier.load(bundle)


def test_a_path_that_is_no_folder_is_named(bundle):
    with pytest.raises(BundleError, match="absent does not exist"):
        Classifier.load(bundle / "absent")
    with pytest.raises(BundleError, match="is a file"):
        Classifier.load(bundle / GRAPH)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_bundle_stored_in_any_format_still_opens(version):
    classifier = Classifier.load(FORMATS / str(version) / "bundle")
    assert classifier.manifest.format_version == version
    results = classifier.classify(["the soup was lovely", "the soup was dreadful"])
    assert [result.label for result in results] == ["positive", "negative"]


@pytest.mark.parametrize(("number", "version"), [(1, "format-1-40e59a"), (2, "tiny-fb7a67")])
def test_a_stored_bundle_keeps_the_version_that_its_release_gave_it(number, version):
    assert read_bundle(FORMATS / str(number) / "bundle").version == version


def test_a_bundle_is_read_with_its_own_negation_words_and_format_1_with_its_releases(tmp_path):
    old = read_bundle(FORMATS / "1" / "bundle")
    assert old.lists.roles == negation.roles()
    lists = dataclasses.replace(old.lists, roles={**old.lists.roles, "zilch": "negates_next"})
    write_files(tmp_path, dataclasses.replace(old, lists=lists), "")
    checksums = {name: checksum(data) for name, data in contents(old.graph, lists).items()}
    edit_manifest(tmp_path, format_version=2, checksums=checksums)
    negated = [
        len(Classifier.load(folder).pipeline.encode(["zilch lovely"]).negated)
        for folder in (FORMATS / "1" / "bundle", tmp_path)
    ]
    assert negated[0] == 0 < negated[1]


def test_a_bundle_is_replaced_whole_or_not_at_all(bundle):
    with pytest.raises(KeyboardInterrupt), staged(bundle) as folder:
        renamed_copy(folder, "half")
        raise KeyboardInterrupt
    assert Classifier.load(bundle).manifest.name == "copy"
    with staged(bundle) as folder:
        renamed_copy(folder, "whole")
    assert Classifier.load(bundle).manifest.name == "whole"
    assert list(bundle.parent.iterdir()) == [bundle]

    (bundle / "notes.txt").touch()
    with pytest.raises(SettingsError, match=r"holds 'notes\.txt'"), staged(bundle):
        pass
