import pytest
import torch
import torch.nn.functional as F

from core.hardware import best_hardware
from core.int8 import ByteConv, ByteLinear

pytestmark = pytest.mark.skipif(not best_hardware().int8, reason="this CPU has no VNNI")
formats = pytest.mark.parametrize("dtype", {torch.float32, best_hardware().dtype}, ids=str)


@formats
def test_byte_products_match_float_ones_despite_an_outlier(dtype):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(64, 96), torch.randn(64), torch.randn(2, 20, 96)
    x[0, 0] *= 1000
    exact, rough = F.linear(x, weight, bias), ByteLinear(weight.to(dtype), bias.to(dtype))(x.to(dtype))
    assert ((rough - exact).norm(dim=2) / exact.norm(dim=2)).max() < 0.02


@formats
@pytest.mark.parametrize(("low", "high"), [(-0.3, 9), (-40, 40), (2, 3), (-7, -1), (0, 0)])
def test_byte_convolutions_match_float_ones_over_any_range(dtype, low, high):
    torch.manual_seed(0)
    weight, bias = torch.randn(32, 64, 3, 3), torch.randn(32)
    x = (low + (high - low) * torch.rand(1, 64, 10, 14)).contiguous(memory_format=torch.channels_last)
    exact = F.conv2d(F.pad(x, (1, 1, 1, 1), mode="reflect"), weight, bias, 2)
    assert (ByteConv(weight, bias, 2, mirrored=True)(x.to(dtype)) - exact).norm() < 0.02 * exact.norm()
    exact = F.conv2d(x, weight, bias, padding=1).relu()
    assert (ByteConv(weight, bias, relu=True)(x.to(dtype)) - exact).norm() < 0.02 * exact.norm()


@formats
def test_byte_convolutions_keep_tiny_gradients_and_pass_on_overflow(dtype):
    torch.manual_seed(0)
    weight, x = torch.randn(32, 64, 3, 3), 1e-10 * torch.randn(1, 64, 10, 14)
    convolve, exact = ByteConv(weight, None), F.conv2d(x, weight, padding=1)
    assert (convolve(x.to(dtype)) - exact).norm() < 0.02 * exact.norm()
    for broken in (torch.nan, torch.inf, -torch.inf):
        x[0, 5, 5, 5] = broken
        assert convolve(x.to(dtype)).isnan().all()
