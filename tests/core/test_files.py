import errno
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import ImpastoError
from core.files import replacing, slug
from core.folders import walk
from core.hardware import best_hardware


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(ImpastoError, match="No space left"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@given(st.text())
def test_a_slug_is_never_a_path(text):
    name = slug(text)
    assert not set(name) & set("/\\.\0: ") and len(name.encode()) < 240


def test_walking_skips_hidden_files_and_survives_link_loops(tmp_path):
    root = tmp_path / "photos"
    (root / "trip").mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    for name in ("photos/a.jpg", "photos/._a.jpg", "photos/trip/b.jpg", "elsewhere/c.jpg", "beside.jpg"):
        (tmp_path / name).touch()
    for name, target in {"again": root / "trip", "up": tmp_path, "out": tmp_path / "elsewhere", "self": "self"}.items():
        (root / name).symlink_to(target)
    assert sorted(os.path.relpath(entry, root) for entry in walk(root)) == ["a.jpg", "out/c.jpg", "trip/b.jpg"]


def test_precision_can_be_forced(monkeypatch):
    monkeypatch.setenv("IMPASTO_PRECISION", "float32")
    assert str(best_hardware()).endswith("float32") and not best_hardware().int8
    monkeypatch.setenv("IMPASTO_PRECISION", "half")
    with pytest.raises(ImpastoError, match="IMPASTO_PRECISION"):
        best_hardware()
