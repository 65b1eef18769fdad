"""Runs a bundle's ONNX graph on encoded posts."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from motamot.text.pipeline import Encoded


class Outputs(NamedTuple):
    probabilities: NDArray[np.float64]
    """The CNN's, calibrated: a row a post, a column a label."""
    margin: NDArray[np.float64]
    """The SVM's, positive against negative."""
    gate: NDArray[np.float64]
    """Above zero for a language that the model was taught to decline."""
    complaint: NDArray[np.float64]
    """The log-odds of a complaint."""


class Graph:
    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # One thread: a pool would spin while idle and size itself by the host, not the container.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Patterns are kept for each shape, and hardly two batches have the same shape.
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._inputs = [(each.name, _reader(each.name)) for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]
        # Compiled code reads them as they are.
        if {each.type for each in self._session.get_outputs()} != {"tensor(double)"}:
            raise ValueError("its graph's outputs are not all doubles")

    def run(self, encoded: Encoded) -> Outputs:
        inputs = {name: read(encoded) for name, read in self._inputs}
        probabilities, *columns = self._session.run(self._outputs, inputs)
        if "complaint" not in self._outputs:
            columns.append(np.full(len(encoded), -np.inf))
        return Outputs(probabilities, *map(np.ndarray.ravel, columns))


def _reader(name: str) -> Callable[[Encoded], object]:
    """Each input is the field of its name, but for two of format 1."""
    if name == "count":
        return lambda encoded: np.array([len(encoded)])
    return attrgetter("term_ids" if name == "terms" else name)
