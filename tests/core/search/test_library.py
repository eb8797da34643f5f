import os
import random
import shutil
import sqlite3
import subprocess
import time

import pytest

from benchmarks.harness import IMPASTO
from core.errors import ImpastoError
from core.paths import SAMPLE_PHOTOS
from core.search import Library, load_encoder, tag_photo

NAMES = ("sailboat", "tugboat", "dog", "two_white_dogs", "cat", "polar_bear")


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, copy_samples):
    root = tmp_path_factory.mktemp("library")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMPASTO_HOME", str(root / "home"))
        library = Library(copy_samples(root / "photos", *NAMES))
    assert library.update() == []
    return library


@pytest.fixture
def small(tmp_path, copy_samples, monkeypatch):
    """A library on the quick model, and the number of photos that each batch embedded."""
    encoder, embedded = load_encoder("devise"), []
    embed = encoder.embed_photos
    monkeypatch.setattr(encoder, "embed_photos", lambda photos: embedded.append(len(photos)) or embed(photos))
    library = Library(copy_samples(tmp_path / "photos", "dog", "cat", "bus"), "devise")
    library.update()
    embedded.clear()
    return library, embedded


def names(hits):
    return [hit.path.stem for hit in hits]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("sail + boat", "sailboat"),
        ("boat - sail", "tugboat"),
        ("a kitten with a ball of wool", "cat"),
        ("bear", "polar_bear"),
    ],
)
def test_search_finds_what_is_meant(indexed, query, first):
    hits = indexed.search(query, k=4)
    assert len(hits) == 4 and names(hits)[0] == first and hits[0].confident and not hits[-1].confident


def test_something_absent_is_not_confident(indexed):
    hits = indexed.search("a plate of spaghetti", k=100)
    assert len(hits) == len(NAMES) and not any(hit.confident for hit in hits)


def test_photos_as_queries_never_find_themselves(indexed):
    assert names(indexed.similar(SAMPLE_PHOTOS / "dog.jpg", k=1)) == ["dog"]
    assert names(indexed.find([], 1, like=SAMPLE_PHOTOS / "dog.jpg", copies=False)) == ["two_white_dogs"]
    assert names(indexed.similar(indexed.folder / "dog.jpg", k=1)) == ["two_white_dogs"]
    assert "dog" not in names(indexed.similar(indexed.folder / "dog.jpg", k=9))
    assert names(indexed.search("two_white_dogs.jpg + snow - dog", k=1)) == ["polar_bear"]
    with pytest.raises(ImpastoError, match="no photo at"):
        indexed.search("./nobody.jpg + snow")


def test_tags(indexed):
    assert any("bear" in tag.label for tag in indexed.tags(indexed.folder / "polar_bear.jpg")[:2])
    assert [tag.label for tag in tag_photo(SAMPLE_PHOTOS / "cat.jpg", ["truck", "cat", "volcano"])] == ["cat"]


def test_updates_embed_only_new_content(small):
    library, embedded = small
    odd = library.folder / "trip" / os.fsdecode(b"caf\xe9 'x'\n<b>.JPG")
    odd.parent.mkdir()
    (library.folder / "dog.jpg").rename(odd)
    (library.folder / "bus.jpg").unlink()
    library.update()
    assert embedded == [] and [hit.path for hit in library.search("dog")] == [odd, library.folder / "cat.jpg"]
    shutil.copy(SAMPLE_PHOTOS / "toucan.jpg", library.folder / "cat.jpg")
    library.update()
    assert embedded == [1] and names(library.search("toucan", k=1)) == ["cat"] and len(library) == 2
    assert sorted(path.name for path in library.folder.iterdir()) == ["cat.jpg", "trip"]


def test_bad_files_are_named_and_not_retried_until_they_change(small):
    library, _ = small
    (broken := library.folder / "broken.jpg").write_bytes(b"no picture")
    (library.folder / "._dog.jpg").write_bytes(b"a fork")
    assert [(bad.path, "not a picture" in bad.reason) for bad in library.update()] == [(str(broken), True)]
    assert list(library.updating()) == [] and len(library.update()) == 1
    shutil.copy(SAMPLE_PHOTOS / "owl.jpg", broken)
    assert library.update() == [] and len(library) == 4


def test_an_unplugged_drive_does_not_wipe_the_index(small, tmp_path):
    library, embedded = small
    library.folder.rename(tmp_path / "away")
    with pytest.raises(ImpastoError, match="no folder"):
        library.update()
    library.folder.mkdir()  # an empty mount point
    library.update()
    assert library.search("dog") == []
    (tmp_path / "away").replace(library.folder)
    library.update()
    assert embedded == [] and len(library.search("dog")) == 3


def test_a_damaged_index_is_rebuilt_and_a_newer_one_left_alone(small, tmp_path):
    library, _ = small
    library.store.close()
    library.store.path.write_bytes(b"rubbish" * 999)
    (again := Library(library.folder, "devise")).update()
    assert names(again.search("dog", k=1)) == ["dog"]
    with sqlite3.connect(again.store.path) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ImpastoError, match="newer Impasto"):
        Library(library.folder, "devise")
    assert db.execute("SELECT count(*) FROM photos").fetchone() == (3,)


def test_indexing_can_be_searched_killed_and_resumed(tmp_path, copy_samples):
    folder = copy_samples(tmp_path / "photos", *[path.stem for path in sorted(SAMPLE_PHOTOS.glob("*.jpg"))[:40]])
    library = Library(folder, "devise")
    with subprocess.Popen([*IMPASTO, "index", str(folder), "--model", "devise"]) as process:
        while not library.search("animal"):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(random.Random(0).uniform(0, 0.1))
        process.kill()
    kept = len(library)
    assert 8 <= kept < 40 and list(library.updating())[-1].total == 40 - kept
    assert len(library.search("animal", k=99)) == 40
