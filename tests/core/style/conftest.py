import pytest
import torch

from benchmarks.peer import PlainClassic


@pytest.fixture(scope="session")
def plain_classic():
    """Random weights, with every scale and shift different, and an output that spans the range."""
    torch.manual_seed(0)
    network = PlainClassic().requires_grad_(False)
    for name, tensor in network.named_parameters():
        if tensor.ndim == 1 and "conv2d" not in name:
            tensor.add_(0.2 * torch.randn_like(tensor))
    network.deconv3.conv2d.weight.mul_(100)
    network.deconv3.conv2d.bias.fill_(128)
    return network


@pytest.fixture(scope="session")
def classic_file(plain_classic, tmp_path_factory):
    path = tmp_path_factory.mktemp("classic") / "example.pth"
    stale = {f"in1.running_{name}": torch.ones(32) for name in ("mean", "var")}
    torch.save({**plain_classic.state_dict(), **stale}, path)
    return path
