"""Opens the weights of pretrained models."""

import json
from contextlib import suppress
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from core.downloads import cached, derived, fetch, fetch_range
from core.files import digest, replacing

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_WEIGHTS = "model.safetensors"


def open_weights(repository: str) -> Any:
    """A model's tensors, mapped from the cache. A damaged copy is downloaded again."""
    path = fetch(repository, _WEIGHTS)
    try:
        return safe_open(path, "pt")
    except SafetensorError:
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        return safe_open(fetch(repository, _WEIGHTS), "pt")


def load_some_weights(repository: str, names: list[str]) -> dict[str, Tensor]:
    """A few float32 tensors of a large model, downloading only their part of its file."""
    if cached(repository, _WEIGHTS):
        file = open_weights(repository)
        return {name: file.get_tensor(name) for name in names}
    path = derived(f"{digest(repository, names)}.safetensors")
    with suppress(OSError, SafetensorError):
        return load_file(path)
    body = 8 + int.from_bytes(fetch_range(repository, _WEIGHTS, 0, 8), "little")
    header = json.loads(fetch_range(repository, _WEIGHTS, 8, body))
    tensors = {}
    for name in names:
        start, end = header[name]["data_offsets"]
        content = bytearray(fetch_range(repository, _WEIGHTS, body + start, body + end))
        tensors[name] = torch.frombuffer(content, dtype=torch.float32).reshape(header[name]["shape"])
    with replacing(path) as partial:
        partial.write_bytes(save(tensors))
    return tensors
