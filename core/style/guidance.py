"""What the fast recipe minimizes: the perceptual loss, and terms that steer a short run to a good picture."""

import random
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from core.style.compact import GRAIN_PERIOD
from core.style.layers import Window
from core.style.loss import PerceptualLoss

MARGIN = 16  # crops are this much larger than what is scored, which leaves room to shift them
# A small crop holds less of the painting than a whole photo does, so its Gram error overstates the real one.
_CROP_STYLE_SHARE = 0.7
_LIGHT, _COLOUR, _SHIFT = 0.1, 0.7, 3.0  # relative to the perceptual loss
_OVERSHOOT = 10.0
_COLOUR_DIRECTIONS = 12


def lost_light(painted: Tensor, photos: Tensor) -> Tensor:
    """1 minus the correlation of coarse brightness: 0 where large areas keep their light and dark."""
    ours, theirs = (F.avg_pool2d(x.float().mean(1, keepdim=True), 8).flatten(1) for x in (painted, photos))
    ours, theirs = ours - ours.mean(1, keepdim=True), theirs - theirs.mean(1, keepdim=True)
    spreads = (ours.square().mean(1) + 1e-3) * (theirs.square().mean(1) + 1e-3)  # a flat crop asks for little
    return 1 - ((ours * theirs).mean(1) / spreads.sqrt()).mean()


def colour_distance(painted: Tensor, loss: PerceptualLoss) -> Tensor:
    """The sliced Wasserstein distance to the painting's colours. Gram matrices alone let blacks and accents fade."""
    ours = painted[:, :, ::2, ::2].transpose(0, 1).flatten(1)
    theirs = loss.colours[:, torch.randint(loss.colours.shape[1], ours.shape[1:])]
    whitening = torch.linalg.inv(2 * loss.palette.cpu() + 0.03 * torch.eye(3))
    directions = (F.normalize(torch.randn(_COLOUR_DIRECTIONS, 3)) @ whitening).to(ours.device)
    return F.mse_loss((directions @ ours).sort().values, (directions @ theirs).sort().values)


def guided_loss(
    loss: PerceptualLoss,
    paint: Callable[[Tensor, Window], Tensor],
    crops: Tensor,
    chance: random.Random,
    ramp: float = 1,
) -> tuple[Tensor, Tensor]:
    """What to minimize, and the plain perceptual loss within it."""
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
    with torch.no_grad():
        shifted = view(*second)[2]
    seen = painted.clamp(0, 1)
    content, style = loss(seen, photos)
    # Paint that does not move with the photo is a frame, or a motif stamped on the network's grid.
    slip = (shared - shifted).var((2, 3)).mean() / (4 / 3 * loss.palette.square().sum() + 1e-3)
    guidance = _LIGHT * lost_light(seen, photos) + _COLOUR * colour_distance(seen, loss) + _SHIFT * slip
    overshoot = _OVERSHOOT * (painted - seen).square().mean()  # a clamped pixel has no other gradient
    perceptual = content + ramp * _CROP_STYLE_SHARE * style
    return perceptual + perceptual.detach() * guidance + overshoot, content + style
