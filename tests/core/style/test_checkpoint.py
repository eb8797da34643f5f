import os
import re

import numpy as np
import pytest
import torch

from core.errors import ImpastoError
from core.hardware import PLAIN
from core.style import Shelf, Style, load_style
from core.style.card import FORMAT
from core.style.checkpoint import read_style, write_style
from core.style.classic import Classic
from core.tensorfile import FileFormat


def pystiche_name(name):
    name = name.replace("conv2d.", "")
    if block := re.match(r"res(\d)\.(conv|in)(\d)(.*)", name):
        return f"encoder.{int(block[1]) + 2}.conv{block[3]}.{'conv' if block[2] == 'conv' else 'norm'}{block[4]}"
    kind, number, rest = re.match(r"([a-z]+)(\d)(.*)", name).groups()
    index = int(number) - 1 + 3 * (kind == "deconv")
    return f"{'en' if index < 3 else 'de'}coder.{index % 3}.{'norm' if kind == 'in' else 'conv'}{rest}"


def test_the_classic_network_has_the_published_size():
    assert sum(p.numel() for p in Classic().parameters()) == 1_679_235


@pytest.mark.parametrize("rename", [str, pystiche_name, "module.{}".format])
def test_classic_checkpoints_give_the_plain_networks_picture(tmp_path, plain_classic, photo, psnr, rename):
    weights = {rename(name): tensor for name, tensor in plain_classic.state_dict().items()}
    torch.save(dict(sorted(weights.items())), tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    assert psnr(Style(*read_style(tmp_path / "old.pth"), PLAIN)(photo), plain_classic.paint(photo)) > 55


def test_pickled_code_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"conv1.conv2d.weight": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(ImpastoError, match="not a style"):
        load_style(tmp_path / "trap.pth")
    assert not (tmp_path / "ran").exists()


def test_damaged_and_newer_styles_are_named(tmp_path):
    source = Shelf().find("starry-night")
    (tmp_path / "cut.safetensors").write_bytes(source.read_bytes()[:9000])
    FileFormat("style", FORMAT.version + 1).write(tmp_path / "new.safetensors", *FORMAT.read(source))
    arrays, details = FORMAT.read(source)
    FORMAT.write(tmp_path / "vast.safetensors", arrays, details | {"architecture": {"kind": "compact", "half": 10**6}})
    for name, cause in (("cut", "damaged"), ("new", "newer Impasto"), ("vast", "damaged")):
        with pytest.raises(ImpastoError, match=cause):
            load_style(tmp_path / f"{name}.safetensors")


def test_a_broken_style_is_never_saved(tmp_path):
    network, card = read_style(Shelf().find("starry-night"))
    network.stem.norm.bias.data[0] = float("nan")
    with pytest.raises(ImpastoError, match="not saved"):
        write_style(tmp_path / "broken.safetensors", network, card)
    assert not list(tmp_path.iterdir())


def test_the_shelf_imports_renames_and_deletes(photo):
    shelf = Shelf()
    assert shelf.add(shelf.find("kandinsky")) == "kandinsky-2"
    assert shelf.rename("kandinsky-2", "../Mine <b>") == "mine-b"
    assert [path.name for path in shelf.folder.iterdir()] == ["mine-b.safetensors"]
    assert load_style("mine-b").card.title == "../Mine <b>"
    assert np.array_equal(load_style("mine-b")(photo), load_style("kandinsky")(photo))
    with pytest.raises(ImpastoError, match="already"):
        shelf.rename("mine-b", "Great Wave")
    with pytest.raises(ImpastoError, match="built in"):
        shelf.delete("great-wave")
    shelf.delete("mine-b")
    with pytest.raises(ImpastoError, match="no style named"):
        load_style("mine-b")
    with pytest.raises(ImpastoError, match="did you mean 'starry-night'"):
        load_style("stary night")
