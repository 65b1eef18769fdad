"""Follows deploy/Dockerfile without Docker, with a folder standing in for the root directory."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.deploy.programs import DEPLOY, ROOT, output
from tests.kafka.broker import HOST, free_port
from tests.kafka.waiting import wait_for
from tests.monitoring.scraping import get


def instructions():
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(r"^([A-Z]+) +(.*)", text, re.MULTILINE)


class Image:
    def __init__(self, root):
        self.root = root
        self.variables = {}
        self.last = {}
        arguments = {}
        for name, argument in instructions():
            self.last[name] = argument
            if name == "RUN":
                path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
                # A PYTHONPATH would have the steps run this checkout, and not what they installed.
                python = {"PATH": path, "PYTHONPATH": ""}
                output(
                    "sh", "-ec", self._moved(argument), cwd=self._workdir(), **python, **arguments
                )
            elif name == "ARG":
                arguments.update([argument.split("=")])
            elif name == "COPY" and not argument.startswith("--from"):
                self._copy(*argument.split())
            elif name == "ENV":
                pairs = shlex.split(self._moved(argument).replace("$PATH", os.defpath))
                self.variables |= dict(pair.split("=", 1) for pair in pairs)
        self.built = list(root.glob("opt/**/motamot/text/__pycache__/*"))

    def _moved(self, text):
        return text.replace("/opt/", f"{self.root}/opt/")

    def _workdir(self):
        folder = self.root / self.last["WORKDIR"].lstrip("/")
        folder.mkdir(exist_ok=True)
        return folder

    def _copy(self, *paths):
        *sources, destination = paths
        let_in = (ROOT / ".dockerignore").read_text().split()
        for source in sources:
            assert f"!{source}" in let_in, f".dockerignore keeps {source} out of the build"
            target = self._workdir() / destination
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / source, target)

    def call(self, *command):
        return subprocess.run(
            command, cwd=self.root, env=self.variables, capture_output=True, text=True
        )

    @contextmanager
    def run(self, arguments, variables, changes):
        """Start a container. `changes` maps its hosts and mounts to this machine's."""

        def changed(text):
            return re.sub(
                "^(" + "|".join(map(re.escape, changes)) + ")", lambda m: str(changes[m[0]]), text
            )

        command = json.loads(self.last["ENTRYPOINT"]) + (arguments or json.loads(self.last["CMD"]))
        environment = {name: changed(value) for name, value in (self.variables | variables).items()}
        assert environment["MOTAMOT_METRICS_HOST"] == "0.0.0.0"
        port = free_port()
        environment |= {"MOTAMOT_METRICS_HOST": HOST, "MOTAMOT_METRICS_PORT": str(port)}
        process = subprocess.Popen(list(map(changed, command)), cwd=self.root, env=environment)
        try:
            yield Container(process, f"{HOST}:{port}")
        finally:
            process.kill()
            process.wait()


class Container:
    def __init__(self, process, address):
        self.process, self.address = process, address
        self.url = f"http://{address}"

    def wait_until_ok(self, path):
        def ok():
            assert self.process.poll() is None, "the container has exited"
            try:
                return get(self.url + path)[0] == 200
            except OSError:
                return False

        wait_for(ok, path)

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)
