"""A pre-norm transformer layer over plain tensors, with the two savings that make SigLIP quick on a CPU."""

import time
from collections.abc import Callable
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from core.hardware import Hardware
from core.int8 import ByteLinear

HEADS = 12
Linear = Callable[[Tensor], Tensor]


class FloatLinear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight, bias

    def __call__(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight, self.bias)


@cache
def fastest_linear(hardware: Hardware) -> type[FloatLinear] | type[ByteLinear]:
    """Bytes cost a little accuracy, so they are used only where a trial shows them clearly faster."""
    if not hardware.int8:
        return FloatLinear
    x, weight = torch.rand(600, 768, dtype=hardware.dtype), torch.rand(2304, 768, dtype=hardware.dtype)

    def seconds(linear: Linear) -> float:
        start = time.perf_counter()
        linear(x)
        return time.perf_counter() - start

    linears = (kind(weight, weight[:, 0].clone()) for kind in (FloatLinear, ByteLinear))
    floats, bytes_ = (min(seconds(linear) for _ in range(4)) for linear in linears)
    return ByteLinear if bytes_ < 0.8 * floats else FloatLinear


def attend(query: Tensor, key: Tensor, value: Tensor, sizes: Tensor) -> Tensor:
    """All are batch x tokens x width. A token that stands for `sizes` tokens draws that much attention."""
    q, k, v = (x.unflatten(2, (HEADS, -1)).transpose(1, 2) for x in (query, key, value))
    # At these few tokens, plain products take half the time of the fused kernel on a CPU.
    scores = ((q * q.shape[3] ** -0.5) @ k.mT).add_(sizes.log().to(q.dtype)[:, None, None])
    return (scores.softmax(-1) @ v).transpose(1, 2).flatten(2)


def merge_tokens(x: Tensor, sizes: Tensor, key: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Averages `count` tokens into their most similar neighbours (Bolya et al., 2023)."""
    traits = F.normalize(key.unflatten(2, (HEADS, -1)).float().mean(2), dim=-1)
    likeness, partner = (traits[:, ::2] @ traits[:, 1::2].mT).max(-1)
    order = likeness.argsort(dim=-1, descending=True, stable=True)
    going, staying = order[:, :count], order[:, count:]
    pictures = torch.arange(len(x), device=x.device)[:, None]
    summed = torch.cat([x * sizes[..., None], sizes[..., None]], -1)
    sources, targets = summed[:, ::2], summed[:, 1::2].clone()
    targets.index_put_((pictures, partner.gather(1, going)), sources[pictures, going], accumulate=True)
    summed = torch.cat([sources[pictures, staying], targets], 1)
    return (summed[..., :-1] / summed[..., -1:]).to(x.dtype), summed[..., -1]


class Weights:
    """One part of a model's file, by the prefix of its tensors' names."""

    def __init__(self, read: Callable[[str], Tensor], prefix: str, kind: Callable[[Tensor, Tensor], Linear]) -> None:
        self._read, self._prefix, self._kind = read, prefix, kind

    def __getitem__(self, name: str) -> Tensor:
        return self._read(f"{self._prefix}.{name}")

    def part(self, name: str, kind: Callable[[Tensor, Tensor], Linear] | None = None) -> "Weights":
        return Weights(self._read, f"{self._prefix}.{name}", kind or self._kind)

    def linear(self, *names: str) -> Linear:
        """Several names give one product, with their outputs side by side."""
        weight, bias = ([self[f"{name}.{part}"] for name in names] for part in ("weight", "bias"))
        return self._kind(*(torch.cat(parts) if names[1:] else parts[0] for parts in (weight, bias)))

    def norm(self, name: str) -> Linear:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return lambda x: F.layer_norm(x, weight.shape, weight, bias, 1e-6)

    def mlp(self, norm_name: str) -> Linear:
        norm, widen, narrow = self.norm(norm_name), self.linear("mlp.fc1"), self.linear("mlp.fc2")
        # The model was trained with GELU's tanh form, which is within 0.0005 of this and has a slower kernel.
        return lambda x: narrow(F.gelu(widen(norm(x)))).add_(x)


class Layer:
    def __init__(self, weights: Weights) -> None:
        self.norm = weights.norm("layer_norm1")
        self.project = weights.linear(*(f"self_attn.{n}_proj" for n in "qkv"))
        self.out = weights.linear("self_attn.out_proj")
        self.mlp = weights.mlp("layer_norm2")

    def __call__(self, x: Tensor, sizes: Tensor, merge: int = 0) -> tuple[Tensor, Tensor]:
        query, key, value = self.project(self.norm(x)).chunk(3, -1)
        x = self.out(attend(query, key, value, sizes)).add_(x)
        if merge:
            x, sizes = merge_tokens(x, sizes, key, merge)
        return self.mlp(x), sizes
