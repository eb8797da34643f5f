"""What the fast recipe minimizes: the perceptual loss, and terms that steer a short run to a good picture.

Each term has one value for each picture.
"""

import random
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from core.style.compact import GRAIN_PERIOD
from core.style.layers import Window
from core.style.loss import PerceptualLoss

MARGIN = 16  # crops are this much larger than what is scored, which leaves room to shift them
_REMEMBERED_STEPS = 10
_LIGHT, _COLOUR, _SHIFT, _GRID = 0.05, 0.3, 0.8, 0.5  # relative to the perceptual loss
_SHIFT_SHARE = 0.5  # of the steps; the term needs a second pass through the network
_OVERSHOOT = 10.0
_COLOUR_DIRECTIONS = 12


def lost_light(painted: Tensor, photos: Tensor) -> Tensor:
    """1 minus the correlation of coarse brightness: 0 where large areas keep their light and dark."""
    ours, theirs = (F.avg_pool2d(x.float().mean(1, keepdim=True), 8).flatten(1) for x in (painted, photos))
    ours, theirs = ours - ours.mean(1, keepdim=True), theirs - theirs.mean(1, keepdim=True)
    spreads = (ours.square().mean(1) + 1e-3) * (theirs.square().mean(1) + 1e-3)  # a flat crop asks for little
    return 1 - (ours * theirs).mean(1) / spreads.sqrt()


def colour_distance(painted: Tensor, loss: PerceptualLoss) -> Tensor:
    """The sliced Wasserstein distance to the painting's colours. Gram matrices alone let blacks and accents fade."""
    ours, device = painted[:, :, ::4, ::4].flatten(2), painted.device
    theirs = loss.colours[..., torch.randint(loss.colours.shape[2], ours.shape[2:], device=device)]
    directions = F.normalize(torch.randn(_COLOUR_DIRECTIONS, 3, device=device)) @ loss.whitening
    return ((directions @ ours).sort().values - (directions @ theirs).sort().values).square().mean((1, 2))


def grid_depth(painted: Tensor) -> Tensor:
    """The size of any pattern that repeats every eight pixels, as the network's cells do."""
    phases = F.avg_pool2d(F.pixel_unshuffle(painted, 8), 8, ceil_mode=True).unflatten(1, (3, 64))
    return (phases - phases.mean(2, keepdim=True)).abs().mean((1, 2, 3, 4))


class Guide:
    """The objective for one painting.

    A small crop can't hold the whole painting, and asking it to gives fine, even, dull texture. So `memory`
    of the style gradient follows the running mean of the crops' Gram errors, which is more like a whole photo's.
    """

    def __init__(self, loss: PerceptualLoss, chance: random.Random, memory: float = 0.55) -> None:
        self.loss, self._chance, self._memory = loss, chance, memory
        self._usual = [torch.zeros_like(g) for g in loss.grams]

    def __call__(
        self, paint: Callable[[Tensor, Window], Tensor], crops: Tensor, style_share: float = 1
    ) -> tuple[Tensor, Tensor]:
        """What to minimize, and the plain perceptual loss."""
        loss, chance = self.loss, self._chance
        size, top, left = crops.shape[2] - MARGIN, chance.randrange(GRAIN_PERIOD), chance.randrange(GRAIN_PERIOD)
        first, second = ([chance.randrange(MARGIN + 1) for _ in range(2)] for _ in range(2))

        def view(down: int, across: int) -> tuple[Tensor, Tensor, Tensor]:
            """The crop at one shift, painted; and the part of that which the other shift shows too."""
            photos = loss.vgg.hardware.place(crops[:, :, down : down + size, across : across + size])
            painted = paint(photos, Window(top + down, left + across)).float()
            shifts = zip(first, second, (down, across), strict=True)
            rows, columns = (slice(max(a, b) - own, min(a, b) + size - own) for a, b, own in shifts)
            return photos, painted, painted[:, :, rows, columns]

        photos, painted, shared = view(*first)
        seen = painted.clamp(0, 1)
        boldness = (loss.style_weight / loss.suitable_weight).clamp(max=1)  # a light style keeps the photo's colours
        guidance = _LIGHT * lost_light(seen, photos) + _COLOUR * boldness * colour_distance(seen, loss)
        variance = 4 / 3 * loss.palette.square().sum((1, 2)) + 1e-3  # of the painting
        guidance = guidance + _GRID * grid_depth(painted) / variance.sqrt()
        if chance.random() < _SHIFT_SHARE:
            # Paint that does not move with the photo is a frame, or a motif stamped on the network's grid.
            with torch.no_grad():
                shifted = view(*second)[2]
            slip = (shared - shifted).var((2, 3)).mean(1) / variance
            guidance = guidance + _SHIFT / _SHIFT_SHARE * slip
        overshoot = _OVERSHOOT * (painted - seen).square().mean((1, 2, 3))  # a clamped pixel has no other gradient
        content, errors = loss.errors(seen, photos)
        pull = 2 * loss.weigh(errors, self._blended(errors))  # with no memory, this has the style loss's gradient
        plain = (content + loss.weigh(errors, errors)).detach()
        return content + style_share * pull + plain * guidance + overshoot, plain

    @torch.no_grad()
    def _blended(self, errors: list[Tensor]) -> list[Tensor]:
        blended = [error.lerp(usual, self._memory) for error, usual in zip(errors, self._usual, strict=True)]
        for error, usual in zip(errors, self._usual, strict=True):  # a NaN must not outlive its rollback
            usual.lerp_(error.mean(0, keepdim=True).nan_to_num_(0, 0, 0), 1 / _REMEMBERED_STEPS)
        return blended
