import random

import fasttext
import numpy as np
import pytest
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

from core.errors import ImpastoError
from core.search import open_words
from core.search.nouns import imagenet_classes, synsets
from core.search.vectors import unit


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("fasttext"), random.Random(0)
    topics = ["dog cat puppy kitten", "boat ship sail ferry", "caf\u00e9 tea cake Paris"]
    lines = (" ".join(chance.choices(chance.choice(topics).split(), k=8)) for _ in range(3000))
    (folder / "corpus").write_text("\n".join(lines), encoding="utf-8")
    model = fasttext.train_unsupervised(str(folder / "corpus"), dim=16, bucket=2000, t=1, epoch=2, thread=1, verbose=0)
    model.save_model(str(folder / "model.bin"))
    return model, folder / "model.bin"


def test_built_in_words_are_sensible_and_forgiving():
    words = open_words()
    assert words.closeness("dog", "puppy") > words.closeness("dog", "guitar") + 0.2
    assert np.array_equal(words.vector("Grand_Piano"), words.vector("a grand piano"))
    assert words.closeness("wheelchairs", "wheelchair") > 0.8 and words.closeness("Caf\u00e9", "cafe") > 0.99
    assert "cheetah" in dict(words.nearest_to_sum([("leopard", 1)], 30))
    with pytest.raises(ImpastoError, match=r"'elefant'.*did you mean.*'elephant'"):
        words.vector("big elefant")


def test_imagenet_and_wordnet_names_all_have_vectors():
    words = open_words()
    names = [name for each in (*imagenet_classes(), *list(synsets().values())[::40]) for name in each]
    assert [name for name in names if words.lookup(name)[1]] == []


def test_a_bin_file_gives_fasttexts_own_vectors_even_for_unseen_words(trained, cache):
    model, path = trained
    words = open_words(str(path))
    mean = unit(np.stack([model[word] for word in model.words])).mean(0)
    for word in ("dog", "caf\u00e9", "sailboat", "caf\u00e9teria"):
        assert words.vector(word) @ unit(unit(model[word]) - mean) > 0.999
    assert words.closeness("paris", "tea") > words.closeness("paris", "dog")
    (table,) = cache.rglob("*.safetensors")
    converted = table.stat().st_mtime_ns
    assert open_words(str(path)).fingerprint == words.fingerprint and table.stat().st_mtime_ns == converted


@pytest.mark.parametrize(("header", "ending"), [("13 16\n", " \n"), ("\ufeff13 16\r\n", "\r\n"), ("", "\n\n")])
def test_vec_files_as_people_save_them(tmp_path, trained, header, ending):
    model, path = trained
    text = header + "".join(f"{word} {' '.join(map(str, model[word]))}{ending}" for word in model.words)
    (tmp_path / "words.vec").write_bytes(text.encode())
    words = open_words(str(tmp_path / "words.vec"))
    assert words.vector("Dogs") @ open_words(str(path)).vector("dog") > 0.999
    with pytest.raises(ImpastoError, match="did you mean 'kitten'"):
        words.vector("kiten")


def test_bad_vector_files_are_named(tmp_path, trained):
    for name, content in {
        "cut.vec": b"9 2\na 1 2\nb 2 1\n",
        "ragged.vec": b"a 1 2\nb 2\n",
        "cut.bin": trained[1].read_bytes()[:-4000],
    }.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ImpastoError, match=name):
            open_words(str(tmp_path / name))


@given(st.text(max_size=12))
def test_any_text_gives_a_unit_vector_or_a_clear_error(text):
    found, _ = open_words().lookup(text)
    assert found is None or np.linalg.norm(found) == pytest.approx(1, abs=1e-4)
