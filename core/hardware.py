"""Chooses the device, number format and convolution method by what this machine has."""

import ctypes
import os
import platform
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from core.errors import ImpastoError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    winograd: bool = False  # 3x3 convolutions through NNPACK, with a fraction of the multiplications
    int8: bool = False  # the CPU has dot-product instructions for bytes

    @property
    def layout(self) -> torch.memory_format:
        return torch.contiguous_format if self.winograd else torch.channels_last

    def place(self, pictures: Tensor) -> Tensor:
        return pictures.to(self.device, self.dtype).contiguous(memory_format=self.layout)

    def __str__(self) -> str:
        return f"{self.device.type.upper()}, {str(self.dtype).removeprefix('torch.')}"


PLAIN = Hardware(torch.device("cpu"), torch.float32)


def best_hardware() -> Hardware:
    return _detect(os.environ.get("IMPASTO_PRECISION") or "auto")


@cache
def _detect(precision: str) -> Hardware:
    if precision not in ("auto", "float32"):
        raise ImpastoError(f"IMPASTO_PRECISION is {precision!r}, but can only be 'auto' or 'float32'.")
    _keep_freed_memory()
    fast = precision == "auto"
    if torch.cuda.is_available():
        native = fast and torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native else torch.float32)
    if torch.backends.mps.is_available():
        return Hardware(torch.device("mps"), torch.float32)
    has = torch.cpu.get_capabilities().get
    int8 = fast and bool(has("avx512_vnni"))
    if fast and (has("avx512_bf16") or has("amx_bf16")):
        return Hardware(PLAIN.device, torch.bfloat16, int8=int8)
    # NNPACK stops at AVX2, so with AVX-512 the direct method has vectors twice as wide.
    winograd = bool(has("avx2")) and not has("avx512_f") and torch.backends.nnpack.is_available()
    return Hardware(PLAIN.device, torch.float32, winograd, int8)


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again costs a third of a frame."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold, most_arenas = -1, -2, -3, -8
        for setting in ((trim_threshold, 256 << 20), (top_pad, 64 << 20), (mmap_threshold, 32 << 20), (most_arenas, 1)):
            ctypes.CDLL(None).mallopt(*setting)
