"""SigLIP's two towers, written out because importing them from transformers takes seconds."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from core.downloads import fetch
from core.hardware import Hardware
from core.images import Pixels
from core.pretrained import open_weights
from core.search.siglip import REPOSITORY
from core.search.transformer import FloatLinear, Layer, Linear, Weights, attend, fastest_linear
from core.search.vectors import Vectors, unit

LAYERS, TOKENS, PAD = 12, 64, 1
# Patches merged in each layer, of 196. Merging early costs more accuracy for the same saving.
MERGES = (0, 0, 0, 0, 0, 0, 80, 0, 40, 0, 28, 0)


def _weights(hardware: Hardware, prefix: str) -> Weights:
    file = open_weights(REPOSITORY)
    return Weights(lambda name: file.get_tensor(name).to(hardware.device, hardware.dtype), prefix, FloatLinear)


class ImageTower:
    def __init__(
        self, hardware: Hardware, merges: Sequence[int] = MERGES, kind: Callable[[Tensor, Tensor], Linear] | None = None
    ) -> None:
        self.hardware, self.merges = hardware, merges
        weights, kind = _weights(hardware, "vision_model"), kind or fastest_linear(hardware)
        self.patch = weights["embeddings.patch_embedding.weight"].flatten(1)
        self.position = weights["embeddings.position_embedding.weight"] + weights["embeddings.patch_embedding.bias"]
        self.layers = [Layer(weights.part(f"encoder.layers.{n}", kind)) for n in range(LAYERS)]
        self.norm = weights.norm("post_layernorm")
        head = weights.part("head")
        parts = zip(head["attention.in_proj_weight"].chunk(3), head["attention.in_proj_bias"].chunk(3), strict=True)
        query, self.key, self.value = (FloatLinear(*part) for part in parts)
        self.probe, self.out, self.mlp = query(head["probe"]), head.linear("attention.out_proj"), head.mlp("layernorm")

    @torch.inference_mode()
    def __call__(self, photos: Pixels) -> Vectors:
        """N x 224 x 224 x 3 bytes."""
        pixels = torch.from_numpy(photos).to(self.hardware.device)
        patches = pixels.view(-1, 14, 16, 14, 16, 3).permute(0, 1, 3, 5, 2, 4).reshape(len(photos), 196, -1)
        x = F.linear((patches / 127.5 - 1).to(self.hardware.dtype), self.patch).add_(self.position)
        sizes = torch.ones(x.shape[:2], device=x.device)
        for layer, merge in zip(self.layers, self.merges, strict=True):
            x, sizes = layer(x, sizes, merge)
        x = self.norm(x)
        pooled = self.out(attend(self.probe.expand(len(x), -1, -1), self.key(x), self.value(x), sizes))
        return unit(self.mlp(pooled)[:, 0].float().cpu().numpy())


class TextTower:
    def __init__(self, hardware: Hardware) -> None:
        weights = _weights(hardware, "text_model")
        self.tokenizer = Tokenizer.from_file(str(fetch(REPOSITORY, "tokenizer.json")))
        self.tokenizer.enable_truncation(TOKENS)
        self.tokenizer.enable_padding(pad_id=PAD, length=TOKENS)  # the model reads its answer off the last pad
        self.words, self.position = (weights[f"embeddings.{n}_embedding.weight"] for n in ("token", "position"))
        self.layers = [Layer(weights.part(f"encoder.layers.{n}")) for n in range(LAYERS)]
        self.norm, self.head = weights.norm("final_layer_norm"), weights.linear("head")

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Vectors:
        ids = [encoding.ids for encoding in self.tokenizer.encode_batch(list(texts))]
        x = self.words[torch.tensor(ids, device=self.words.device)] + self.position
        sizes = torch.ones(x.shape[:2], device=x.device)
        for layer in self.layers:
            x, _ = layer(x, sizes)
        return unit(self.head(self.norm(x[:, -1])).float().cpu().numpy())
