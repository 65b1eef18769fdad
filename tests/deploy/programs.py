"""The outside programs that check the deployment files."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def find(name):
    """Skips the test if the program is absent."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH: run `source .ci/tools`")


def output(*command, cwd=ROOT, stdin=None, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
