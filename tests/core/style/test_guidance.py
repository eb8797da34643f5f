import torch

from core.style.guidance import grid_depth
from core.style.methods import crop_size, style_share


def test_a_grid_counts_for_more_than_texture_of_the_same_strength():
    torch.manual_seed(0)
    assert grid_depth(torch.rand(1, 3, 8, 8).repeat(1, 1, 16, 16)) > 5 * grid_depth(torch.rand(1, 3, 128, 128))


def test_crops_grow_with_the_budget_and_towards_the_end():
    assert crop_size(100, 0.5) < crop_size(800, 0.5) < crop_size(4000, 0.5) < crop_size(7200, 0.9)
    assert crop_size(10**7, 0.999) <= 296


def test_only_short_runs_lean_towards_style():
    assert style_share(1, 0.0) == style_share(300, 0.5) > style_share(1500, 0.5) > style_share(5000, 0.5) == 1
