"""Writes a style as ONNX, for any height and width."""

import importlib.util
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.errors import ImpastoError
from core.files import StrPath, refuse_overwriting, replacing
from core.style.checkpoint import Network, read_style
from core.style.layers import MULTIPLE
from core.style.shelf import Shelf


class _AnySize(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, photo: Tensor) -> Tensor:
        (height, width), border = photo.shape[2:], self.network.border
        below, beside = (border + (MULTIPLE - length % MULTIPLE) % MULTIPLE for length in (height, width))
        padded = F.pad(photo, (border, beside, border, below), mode="reflect")
        return self.network(padded)[:, :, border : border + height, border : border + width].clamp(0, 1)


def export_onnx(style: StrPath, output: StrPath) -> None:
    """The model takes `photo` and gives `painted`: float32 RGB in 0..1, 1 x 3 x height x width."""
    source, output = Shelf().resolve(style), Path(output)
    if output.suffix.lower() != ".onnx":
        raise ImpastoError(f"Can't write {output.name}: end its name in .onnx.")
    if not importlib.util.find_spec("onnx"):
        raise ImpastoError("Exporting needs the onnx package; install it with `pip install onnx`.")
    refuse_overwriting(source, output)
    model, free = _AnySize(read_style(source)[0]).eval(), {2: "height", 3: "width"}
    with replacing(output) as partial, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.rand(1, 3, 67, 91),),
            str(partial),
            input_names=["photo"],
            output_names=["painted"],
            dynamic_axes={"photo": free, "painted": free},
            opset_version=18,
            dynamo=False,
        )
