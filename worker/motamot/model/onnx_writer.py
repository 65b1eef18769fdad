"""Writes an ONNX graph, a node a call. Building needs this; serving does not."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

OPSET = 18
IR_VERSION = 8
# The operators that only onnxruntime has.
RUNTIME = "com.microsoft"
# Seven bits: CPUs without VNNI add two products in 16 bits, which eight would overflow.
WEIGHT_STEPS = 63


class GraphWriter:
    """An input is the name of a value, or a constant. A call returns its output's name."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, NDArray[Any]] = {}
        self._numbers = numbers or itertools.count()

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or self.new_name(operator)
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def new_name(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers)}"

    def nested(self) -> "GraphWriter":
        """For the body of a loop, whose names must differ from those around it."""
        return GraphWriter(self._numbers)

    def graph(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> onnx.GraphProto:
        """Each maps a name to its TensorProto type."""
        return helper.make_graph(
            self.nodes,
            "motamot",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, kind, None) for name, kind in outputs.items()],
            [numpy_helper.from_array(value, name) for name, value in self.constants.items()],
        )

    def model(self, inputs: Mapping[str, int], *outputs: str) -> bytes:
        """A model whose outputs are floats."""
        graph = self.graph(inputs, dict.fromkeys(outputs, TensorProto.FLOAT))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        content: bytes = model.SerializeToString()
        return content

    def _constant(self, value: Any) -> str:
        name = self.new_name("constant")
        self.constants[name] = np.asarray(value)
        return name
