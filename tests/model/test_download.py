import errno
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner
from huggingface_hub import constants, file_download

from motamot import Classifier
from motamot.cli.download import command
from motamot.errors import BundleError, MotamotError, SettingsError
from motamot.model import bundle
from motamot.model.bundle import ADAPTERS, BUILD_SETTINGS, CARD, MANIFEST, checksum
from motamot.model.transformer import accurate, hub
from motamot.model.transformer.accurate import AccurateSettings
from tests.bundles import renamed_copy
from tests.model import tiny

REVISION = "a" * 40


class Hub(ThreadingHTTPServer):
    """Serves one folder as the model `ours/tiny`, in the way that Hugging Face does."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), HubRequest)
        self.folder, self.sent = folder, []


class HubRequest(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.folder / self.path.rpartition("/")[2]
        ours = self.path.startswith("/ours/tiny/resolve/")
        content = file.read_bytes() if ours and file.exists() else b""
        self.send_response(200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound" if ours else "RepoNotFound")
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{checksum(content)}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        if content := self.do_HEAD():
            self.server.sent.append(self.path.rpartition("/")[2])
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A package whose accurate model is tiny, empty caches, and a hub on loopback."""
    base, parts = tiny.write_base(tmp_path / "base"), tmp_path / "package" / "accurate"
    parts.mkdir(parents=True)
    tiny.write_adapters(parts / ADAPTERS, "ours/tiny")
    checksums = {file.name: checksum(file.read_bytes()) for file in base.iterdir()}
    pinned = {"repository": "ours/tiny", "revision": REVISION, "checksums": checksums}
    stated = msgspec.to_builtins(tiny.settings()) | {"base": pinned}
    (parts / BUILD_SETTINGS).write_text(json.dumps(stated))
    monkeypatch.setattr(bundle, "ACCURATE_PARTS", parts)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with Hub(base) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


def download(*arguments):
    return CliRunner().invoke(command, ["accurate", *map(str, arguments)], catch_exceptions=False)


def test_nothing_is_fetched_until_asked_and_then_only_once(server):
    with pytest.raises(BundleError, match="Run `motamot download accurate`"):
        Classifier.load("accurate")
    assert server.sent == []

    result = download()
    classifier = Classifier.load("accurate")
    assert f"Built {classifier.version} in" in result.stdout
    assert "Fetching and verifying model.safetensors" in result.stderr
    assert classifier.toward(["good"], [(0, 0, 4)]).shape == (1, 3)
    assert "Random weights." in (bundle.accurate_folder() / CARD).read_text()
    assert "Already built" in download().stdout
    assert sorted(server.sent) == ["config.json", "model.safetensors", "tokenizer.json"]


def test_out_gives_a_folder_that_serves_anywhere(server, tmp_path):
    assert f"--model {tmp_path / 'a' / 'b'}" in download("--out", tmp_path / "a" / "b").stdout
    download("--out", tmp_path / "a" / "b")
    assert not bundle.accurate_folder().exists()
    shutil.rmtree(tmp_path / "hub")
    assert Classifier.load((tmp_path / "a" / "b").rename(tmp_path / "moved")).transformer


def test_a_folder_of_other_files_is_refused_before_anything_is_fetched(server, tmp_path):
    with pytest.raises(SettingsError, match="would be lost"):
        download("--out", tmp_path)
    assert server.sent == []


@pytest.mark.parametrize("changed", [ADAPTERS, BUILD_SETTINGS, "default", "builder"])
def test_an_upgrade_never_serves_the_old_build(server, tmp_path, monkeypatch, changed):
    download()
    if changed == "default":
        monkeypatch.setattr(bundle, "DEFAULT_BUNDLE", renamed_copy(tmp_path / "default", "newer"))
    elif changed == "builder":
        monkeypatch.setattr(bundle, "BUILD_VERSION", bundle.BUILD_VERSION + 1)
    else:
        with (bundle.ACCURATE_PARTS / changed).open("a") as file:
            file.write(" ")
    with pytest.raises(BundleError, match="has not been built for this release"):
        Classifier.load("accurate")


def test_damage_in_either_cache_is_mended(server, tmp_path):
    download()
    (bundle.accurate_folder() / MANIFEST).unlink()
    (weights,) = (tmp_path / "hub").glob("*/snapshots/*/model.safetensors")
    weights.write_bytes(b"damaged")
    assert download().stdout.startswith("Built")
    assert server.sent.count("model.safetensors") == 2


def test_weights_that_are_not_the_pinned_ones_are_refused(server):
    with (server.folder / "model.safetensors").open("ab") as file:
        file.write(b" ")
    with pytest.raises(MotamotError, match=r"model\.safetensors of ours/tiny has the SHA-256"):
        download()
    assert not bundle.accurate_folder().exists()


def test_with_no_network_it_builds_from_the_cache_or_says_what_to_do(server, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    download("--out", tmp_path / "first")
    server.shutdown()
    server.server_close()
    assert download().stdout.startswith("Built")
    shutil.rmtree(tmp_path / "hub")
    with pytest.raises(MotamotError, match=r"cannot fetch ours/tiny.*refused.*Check the network"):
        download("--out", tmp_path / "second")


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_is_named_and_the_bundle_that_was_there_stays(server, tmp_path, monkeypatch):
    out = renamed_copy(tmp_path / "models" / "current", "serving")
    with monkeypatch.context() as patch, pytest.raises(MotamotError, match=r"hub is full.*HF_HOME"):
        patch.setattr(file_download, "http_get", no_space)
        download("--out", out)
    write = Path.write_bytes
    monkeypatch.setattr(
        Path, "write_bytes", lambda p, data: no_space() if "-02" in p.name else write(p, data)
    )
    with pytest.raises(MotamotError, match="current is full"):
        download("--out", out)
    assert list(out.parent.iterdir()) == [out]
    assert Classifier.load(out).manifest.name == "serving"


def test_without_the_extra_the_error_says_what_to_install(server, monkeypatch):
    for module in (accurate, hub):
        monkeypatch.delitem(sys.modules, module.__name__)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(SettingsError, match=r"needs huggingface_hub.*'\.\[accurate\]'"):
        download()


def test_any_model_is_fetched_by_name_and_a_wrong_one_costs_no_weights(server, tmp_path):
    with pytest.raises(MotamotError, match="'ours/typo' is neither a folder nor a model"):
        hub.fetch("ours/typo")
    assert hub.fetch(str(server.folder)) == server.folder
    (server.folder / "tokenizer.json").rename(server.folder / "vocab.txt")
    fetched = {file.name for file in hub.fetch("ours/tiny").iterdir()}
    assert fetched == {"config.json", "model.safetensors", "vocab.txt"}

    shutil.rmtree(tmp_path / "hub")
    (server.folder / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(MotamotError, match="of type 'llama'"):
        hub.fetch("ours/tiny")
    assert server.sent.count("model.safetensors") == 1


def test_the_packaged_settings_pin_every_file_that_is_built_from():
    stated = (bundle.ACCURATE_PARTS / BUILD_SETTINGS).read_bytes()
    base = msgspec.json.decode(stated, type=AccurateSettings).base
    assert base.checksums.keys() == {"config.json", "model.safetensors", "tokenizer.json"}
    assert len(base.revision) == 40


# It fetches 2.3 GB, so it exists only where it is asked for, as it is in CI.
if os.environ.get("MOTAMOT_TEST_ACCURATE") == "1":
    BUILD = """
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
from motamot.cli.download import command
command(["accurate", "--out", sys.argv[1]])
"""
    LABEL = """
import json, re, sys
from motamot import Classifier
classifier, texts = Classifier.load(sys.argv[1], cache=False), sys.argv[2:]
read = classifier.transformer.read
print(json.dumps({
    "labels": [result.label for result in classifier.classify(texts)],
    "together": read(texts).logits.tolist(),
    "alone": [read([text]).logits[0].tolist() for text in texts],
    "kilobytes": int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]),
}))
"""

    @pytest.mark.timeout(900)
    def test_the_real_model_builds_without_torch_and_labels_in_under_a_gigabyte(tmp_path):
        posts = {
            "Loved the new app, it works perfectly": 2,
            "সার্ভিস একদম বাজে, টাকা ফেরত পাইনি": 0,
            "The office opens at 9 on Sunday": 1,
            "khabar ta onek valo chilo": 2,
        }
        out = tmp_path / "accurate"
        subprocess.run([sys.executable, "-c", BUILD, out], check=True)
        found = json.loads(subprocess.check_output([sys.executable, "-c", LABEL, out, *posts]))
        shutil.rmtree(out)
        expected = list(posts.values())
        assert found["labels"] == [("negative", "neutral", "positive")[at] for at in expected]
        assert [row.index(max(row)) for row in found["together"]] == expected
        assert found["together"] == found["alone"]
        assert found["kilobytes"] < 900_000
