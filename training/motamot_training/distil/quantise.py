"""Frozen dense layers in 8-bit integers, both ways, with low-rank adapters beside them.

On a CPU that is twice as fast as floats, or more.
"""

from typing import Any

import onnxruntime
import torch
from onnx import TensorProto
from torch import Tensor, nn

from motamot.model.onnx_writer import RUNTIME, WEIGHT_STEPS, GraphWriter
from motamot.model.transformer.adapters import smoothing

_TINY = 1e-20


class _IntegerProduct:
    """`values @ weights`, with a scale for each row of the first and column of the second."""

    def __init__(self, weights: Tensor) -> None:
        steps = (weights.abs().amax(0) + _TINY) / WEIGHT_STEPS
        op, integers = GraphWriter(), (weights / steps).round().to(torch.int8)
        product = op("DynamicQuantizeMatMul", "values", integers, steps, domain=RUNTIME)
        model = op.model({"values": TensorProto.FLOAT}, product)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Each layer has a session, and their idle threads and memory would add up.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, values: Tensor) -> Tensor:
        sizes = torch.maximum(values.amax(-1, True), -values.amin(-1, True)) + _TINY
        (product,) = self._session.run(None, {"values": (values / sizes).contiguous().numpy()})
        return torch.from_numpy(product).mul_(sizes)


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, layer: "QuantisedLinear") -> Tensor:
        ctx.layer = layer
        return layer.product(torch.addcmul(layer.shift, values, layer.gain)).add_(layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed(gradient), None


class QuantisedLinear(nn.Module):
    centre: Tensor
    spread: Tensor

    @torch.no_grad()
    def __init__(
        self, layer: nn.Linear, centre: Tensor, spread: Tensor, *, rank: int, gradients: bool
    ) -> None:
        """`centre` and `spread` describe its inputs. A `rank` of 0 gives it no adapter."""
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread)
        factors = torch.from_numpy(smoothing(spread.numpy(), layer.weight.detach().numpy()))
        self.gain, self.shift = 1 / factors, -centre / factors
        self.bias = nn.functional.linear(centre, layer.weight, layer.bias)
        self.product = _IntegerProduct((layer.weight * factors).T)
        if gradients:
            self.transposed = _IntegerProduct(layer.weight)
        self._rank = rank
        if rank:
            bound = layer.in_features**-0.5
            self.down = nn.Parameter(torch.empty(rank, layer.in_features).uniform_(-bound, bound))
            self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2)
        frozen: Any = _Frozen
        result: Tensor = frozen.apply(rows, self)
        if self._rank:
            result = result.addmm_(rows @ self.down.T, self.up.T)
        return result.view(*values.shape[:-1], -1)
