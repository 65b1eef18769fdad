"""Runs the compiled kernels as plain Python, which checks every index."""

from contextlib import contextmanager

import numpy as np
import pytest

from motamot.text import native


class Checked(np.ndarray):
    def __getitem__(self, index):
        assert isinstance(index, slice) or index >= 0
        return super().__getitem__(index)

    def __setitem__(self, index, value):
        assert index >= 0
        super().__setitem__(index, value)


def checked(given):
    """The same arguments, with arrays that refuse a negative index."""
    if isinstance(given, tuple):
        return getattr(given, "_make", tuple)(map(checked, given))
    return given.view(Checked) if isinstance(given, np.ndarray) else given


@contextmanager
def interpreted():
    with pytest.MonkeyPatch.context() as patch, np.errstate(over="ignore"):
        patch.setattr(native, "_machine_code", lambda kernel: lambda given: kernel(*checked(given)))
        yield
