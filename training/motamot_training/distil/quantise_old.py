"""Runs a transformer's dense layers in 8-bit integers, which is twice as fast on a CPU."""

from collections.abc import Callable, Iterable

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

from motamot_export.graph import IR_VERSION, OPSET
from motamot_export.weights import WEIGHT_STEPS

_TINY = 1e-6


def quantise(modules: Iterable[torch.nn.Module], run_sample: Callable[[], object]) -> None:
    """Afterwards those modules cannot learn. `run_sample` shows them typical input."""

    def convert(layer: torch.nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        layer.forward = _integer_forward(layer, inputs[0].flatten(0, -2))  # type: ignore[method-assign, assignment]

    hooks = [
        layer.register_forward_pre_hook(convert)
        for module in modules
        for layer in module.modules()
        if isinstance(layer, torch.nn.Linear)
    ]
    with torch.no_grad():
        run_sample()
    for hook in hooks:
        hook.remove()


def _integer_forward(
    layer: torch.nn.Linear, sample: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    # A few input channels are far larger than the rest, and would take all the steps of a byte.
    # So each is centred, and half of its spread moves into the weights.
    centre = sample.mean(0)
    spread = (sample - centre).abs().amax(0) + _TINY
    scale = (spread.clamp(min=spread.mean() / 2) / (layer.weight.abs().amax(0) + _TINY)).sqrt()
    multiply = _integer_product((layer.weight * scale).T)
    bias = torch.nn.functional.linear(centre, layer.weight, layer.bias)
    gain, shift = 1 / scale, -centre / scale

    def forward(values: torch.Tensor) -> torch.Tensor:
        values = torch.addcmul(shift, values.float(), gain)
        sizes = values.abs().amax(-1, keepdim=True) + _TINY
        (product,) = multiply.run(None, {"values": values.div_(sizes).numpy()})
        return torch.addcmul(bias, torch.from_numpy(product), sizes)

    return forward


def _integer_product(weights: torch.Tensor) -> onnxruntime.InferenceSession:
    steps = (weights.abs().amax(0) + _TINY) / WEIGHT_STEPS
    constants = {"weights": (weights / steps).round().to(torch.int8), "steps": steps}
    node = helper.make_node(
        "DynamicQuantizeMatMul", ["values", *constants], ["product"], domain="com.microsoft"
    )
    graph = helper.make_graph(
        [node],
        "dense",
        [helper.make_tensor_value_info("values", TensorProto.FLOAT, None)],
        [helper.make_tensor_value_info("product", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(node.domain, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Each layer has a session, and their idle threads and memory would add up.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
