"""`python -m motamot.precompile` compiles now what would be compiled at first use.

Run it while building an image, as a user who can write to the installed package.
"""

import importlib

from motamot.text import native

if __name__ == "__main__":
    for package in ("motamot.text", "motamot.model.grading", "motamot.subjects"):
        native.load(importlib.import_module(package).__name__)
