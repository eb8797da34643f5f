import numpy as np
import pytest
import torch

from core.hardware import PLAIN
from core.images import read_pixels, resize
from core.paths import PAINTINGS, SAMPLE_PHOTOS
from core.style.base import load_base
from core.style.crops import Crops
from core.style.layers import WHOLE, to_tensor
from core.style.loss import PerceptualLoss
from core.style.vgg import load_vgg
from scripts import train_base
from scripts.made_paintings import EDGE, Easel


@pytest.fixture(scope="module")
def paintings():
    names = ("van_gogh_starry_night", "hokusai_poppies")
    return np.stack([resize(read_pixels(PAINTINGS / f"{name}.jpg"), 256, 192) for name in names])


@torch.no_grad()
def test_a_batch_paints_and_scores_as_its_paintings_do_alone(paintings, photo):
    base, vgg, photos = load_base()[0].eval(), load_vgg(PLAIN), to_tensor(np.stack([photo, photo[::-1]]), PLAIN)
    together = PerceptualLoss(vgg, paintings, None)
    painted = base.paint(base.adapted(together), photos, WHOLE)
    content, errors = together.errors(painted, photos)
    for row, scores in enumerate(zip(content, together.weigh(errors, errors), strict=True)):
        alone = PerceptualLoss(vgg, paintings[row], None)
        own = base.start_for(alone).eval()(photos[row, None])
        torch.testing.assert_close(own, painted[row, None], atol=2e-3, rtol=0)
        torch.testing.assert_close(scores, tuple(alone(own, photos[row, None])), atol=0, rtol=2e-3)


@torch.no_grad()
def test_the_start_already_follows_the_painting_and_the_weight(paintings, photo):
    base, vgg, pixels = load_base()[0], load_vgg(PLAIN), to_tensor(photo, PLAIN)
    loss = PerceptualLoss(vgg, paintings[0], None)
    light = PerceptualLoss(vgg, paintings[0], loss.style_weight.item() / 4)
    own, lighter, other = (
        loss(base.start_for(wanted)(pixels).clamp(0, 1), pixels)
        for wanted in (loss, light, PerceptualLoss(vgg, paintings[1], None))
    )
    assert own.style < 0.5 * min(other.style, loss(pixels, pixels).style)
    assert lighter.content < own.content and lighter.style > own.style


def test_made_paintings_are_whole_and_all_different(paintings):
    easel = Easel(list(paintings), Crops(SAMPLE_PHOTOS, 0).varied, 0)
    made = np.stack([easel.make() for _ in range(60)])
    assert made.shape == (60, EDGE, EDGE, 3) and made.dtype == np.uint8
    assert len({painting.tobytes() for painting in made}) == 60
    assert np.median(made.std((1, 2))) > 20


def test_the_base_is_rebuilt_in_stretches(tmp_path, monkeypatch):
    monkeypatch.setattr(train_base, "_SURVEYED", 130)
    monkeypatch.setattr("scripts.train_base.Easel.make", lambda easel, make=Easel.make: make(easel)[:32, :32])
    path, stages = tmp_path / "base.safetensors", []
    for steps in (2, 4):
        train_base.main(SAMPLE_PHOTOS, steps, path, batch=2, size=32)
        stages.append(load_base(path))
    (first, first_steps), (second, second_steps) = stages
    assert (first_steps, second_steps) == (2, 4)
    assert torch.equal(first.axes, second.axes) and first.axes.any()
    assert not torch.equal(first.writer, second.writer)
