"""timm's ResNet-50 with its batch normalization folded away, which also freezes it for fine-tuning."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from core.hardware import best_hardware
from core.images import Pixels
from core.pretrained import IMAGENET_MEAN, IMAGENET_STD, open_weights
from core.search.backbone import REPOSITORY
from core.search.vectors import Vectors
from core.tensorfile import Arrays


class Resnet(nn.Module):
    def __init__(self, tuned: Arrays | None = None) -> None:
        super().__init__()
        self.hardware = best_hardware()
        with torch.device("meta"):  # random starting weights would take a second to make
            self.body: Any = timm.create_model("resnet50", num_classes=0, global_pool="")
        file = open_weights(REPOSITORY)
        self.body.load_state_dict({name: file.get_tensor(name) for name in self.body.state_dict()}, assign=True)
        for parent in list(self.body.eval().modules()):
            for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    setattr(parent, conv_name, nn.utils.fuse_conv_bn_eval(conv, norm))
                    setattr(parent, norm_name, nn.Identity())
        if tuned:
            self.body.load_state_dict({name: torch.from_numpy(np.array(array)) for name, array in tuned.items()})
        self.body.to(self.hardware.device, self.hardware.dtype).to(memory_format=torch.channels_last)

    def use_float32(self) -> None:
        """Fine-tuning's steps are smaller than bfloat16 can hold."""
        self.hardware = replace(self.hardware, dtype=torch.float32)
        self.body.float().requires_grad_(True)

    def forward(self, photos: Pixels) -> Tensor:
        mean, std = torch.tensor([IMAGENET_MEAN, IMAGENET_STD])
        x = ((torch.from_numpy(photos) / 255 - mean) / std).permute(0, 3, 1, 2)
        maps = self.body(x.to(self.hardware.device, self.hardware.dtype)).float()
        return torch.cat([maps.amax((2, 3)), maps.mean((2, 3))], 1)

    @torch.inference_mode()
    def activations(self, photos: Pixels) -> Vectors:
        return self(photos).cpu().numpy()
