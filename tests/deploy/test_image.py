import json
import re

from motamot.monitoring.settings import MonitorSettings
from tests.deploy.image import instructions


def test_the_install_steps_give_a_working_command_without_the_training_libraries(image):
    (image.root / "posts.txt").write_text("I love it\n")
    labelled = image.call("motamot", "label", "posts.txt")
    assert json.loads(labelled.stdout)["label"] == "positive", labelled.stderr
    assert labelled.stderr == ""
    assert image.call("python", "-c", "import motamot.records.avro, fastavro").returncode == 0
    for library in ("torch", "sklearn"):
        assert "ModuleNotFoundError" in image.call("python", "-c", f"import {library}").stderr


def test_a_container_has_nothing_to_write_and_sends_no_telemetry(image):
    assert [path for path in image.built if path.suffix != ".pyc"]
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        assert image.variables[name] == "1"


def test_the_image_is_pinned_not_root_and_has_no_shell_before_the_worker():
    last, (_, first) = dict(instructions()), instructions()[0]
    assert re.fullmatch(r"PYTHON_IMAGE=python:\d+\.\d+\.\d+-slim-\w+", first)
    assert int(last["USER"].partition(":")[0]) > 0
    assert json.loads(last["ENTRYPOINT"]) == ["motamot"]
    assert int(last["EXPOSE"]) == MonitorSettings().metrics_port
