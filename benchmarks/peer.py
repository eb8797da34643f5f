"""The classic network as its users run it: plain PyTorch, with the key names of PyTorch's example."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.images import Pixels


def _conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.ModuleDict:
    return nn.ModuleDict({"conv2d": nn.Conv2d(inputs, outputs, size, stride, size // 2, padding_mode="reflect")})


class PlainClassic(nn.ModuleDict):
    def __init__(self) -> None:
        layers: dict[str, nn.Module] = {
            "conv1": _conv(3, 32, 9),
            "conv2": _conv(32, 64, 3, 2),
            "conv3": _conv(64, 128, 3, 2),
        }
        layers |= {"deconv1": _conv(128, 64, 3), "deconv2": _conv(64, 32, 3), "deconv3": _conv(32, 3, 9)}
        layers |= {f"in{n}": nn.InstanceNorm2d(width, affine=True) for n, width in enumerate((32, 64, 128, 64, 32), 1)}
        for block in range(1, 6):
            convs = {f"conv{n}": _conv(128, 128, 3) for n in (1, 2)}
            layers[f"res{block}"] = nn.ModuleDict(
                convs | {f"in{n}": nn.InstanceNorm2d(128, affine=True) for n in (1, 2)}
            )
        super().__init__(layers)

    def forward(self, x: Tensor) -> Tensor:
        def layer(conv: str, norm: str, x: Tensor) -> Tensor:
            return self.get_submodule(norm)(self.get_submodule(f"{conv}.conv2d")(x))

        x = x * 255
        for n in (1, 2, 3):
            x = layer(f"conv{n}", f"in{n}", x).relu()
        for n in range(1, 6):
            x = x + layer(f"res{n}.conv2", f"res{n}.in2", layer(f"res{n}.conv1", f"res{n}.in1", x).relu())
        for n in (1, 2):
            x = layer(f"deconv{n}", f"in{n + 3}", F.interpolate(x, scale_factor=2)).relu()
        return self.get_submodule("deconv3.conv2d")(x) / 255

    @torch.no_grad()
    def paint(self, pixels: Pixels) -> Pixels:
        painted = self(torch.tensor(pixels).permute(2, 0, 1)[None].contiguous() / 255)
        return (painted[0].clamp(0, 1) * 255).round().byte().permute(1, 2, 0).numpy()
