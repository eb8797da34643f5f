import os
import shutil

import pytest
from hypothesis import settings

from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the real data folder."""
    monkeypatch.setenv("IMPASTO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def photo():
    return resize(read_pixels(SAMPLE_PHOTOS / "astronaut.jpg"), 160, 128)


@pytest.fixture(scope="session")
def style():
    from core.style import load_style

    return load_style("starry-night")


@pytest.fixture(scope="session")
def copy_samples():
    def copy(folder, *names):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copy(SAMPLE_PHOTOS / f"{name}.jpg", folder)
        return folder

    return copy


@pytest.fixture(scope="session")
def psnr():
    from benchmarks.timing import psnr

    return psnr
