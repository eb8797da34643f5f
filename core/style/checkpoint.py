"""Networks to and from files: Impasto's own styles, and other people's classic checkpoints."""

import re
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.errors import ImpastoError
from core.style.card import FORMAT, Card, read_card
from core.style.classic import Classic
from core.style.compact import Compact, Shape

Network = Compact | Classic
_WEIGHTS = "network."
_WIDEST, _DEEPEST = 512, 16  # a file may not ask for a network that exhausts memory
# The PyTorch example's layer names, in the order in which they run.
_EXAMPLE_ORDER = ("conv1", "conv2", "conv3", "in1", "in2", "in3", "res", "deconv", "in4", "in5")


def write_style(path: Path, network: Network, card: Card) -> None:
    weights = {name: tensor.detach().cpu().half() for name, tensor in network.state_dict().items()}
    if not _finite(weights):
        raise ImpastoError("The style's weights have overflowed, so it was not saved.")
    arrays = {_WEIGHTS + name: tensor.numpy() for name, tensor in weights.items()}
    arrays |= {name: np.frombuffer(getattr(card, name), np.uint8) for name in ("thumbnail", "painting")}
    shape = {"kind": "compact", **asdict(network.shape)} if isinstance(network, Compact) else {"kind": "classic"}
    details = {"architecture": shape, "title": card.title, "style_weight": card.style_weight, "steps": card.steps}
    FORMAT.write(path, arrays, details)


def read_style(path: Path) -> tuple[Network, Card]:
    network: Network
    if path.suffix.lower() == ".safetensors":
        network, card = _read_own(path), read_card(path)
    else:
        network, card = _read_classic(path), Card(path.stem)
    if not _finite(network.state_dict()):
        raise ImpastoError(f"{path.name} is damaged: some of its weights are not numbers.")
    return network, card


def _finite(tensors: dict[str, Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors.values())


def _read_own(path: Path) -> Network:
    arrays, details = FORMAT.read(path)
    with FORMAT.checking(path):
        sizes = dict(details["architecture"])
        kind = sizes.pop("kind")
        if not all(0 < size <= (_DEEPEST if name.endswith("blocks") else _WIDEST) for name, size in sizes.items()):
            raise ValueError
        network = Classic() if kind == "classic" else Compact(Shape(**sizes))
        weights = {name.removeprefix(_WEIGHTS): a for name, a in arrays.items() if name.startswith(_WEIGHTS)}
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return network


def _read_classic(path: Path) -> Classic:
    """Both families name their layers so that a natural sort, within convolutions and norms, is running order."""

    def position(name: str) -> tuple[int, list[int]]:
        name = name.removeprefix("module.")
        family = next(n for n, start in enumerate((*_EXAMPLE_ORDER, "encoder", "decoder")) if name.startswith(start))
        return family, [int(number) for number in re.findall(r"\d+", name)]

    network = Classic()
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(path, map_location="cpu", weights_only=True)  # never runs pickled code
        saved = next((saved[key] for key in ("state_dict", "model_state_dict", "model") if key in saved), saved)
        layers = sorted((name.removesuffix(".weight") for name in saved if name.endswith(".weight")), key=position)
        for dimensions, modules in ((4, network.convs), (1, network.norms)):
            found = [layer for layer in layers if saved[f"{layer}.weight"].ndim == dimensions]
            for layer, module in zip(found, modules, strict=True):
                module.load_state_dict({part: saved[f"{layer}.{part}"] for part in ("weight", "bias")})
    except Exception as error:  # an unpickler can raise anything
        raise ImpastoError(
            f"{path.name} is not a style: it is damaged, or holds something other than the classic network's weights."
        ) from error
    return network
