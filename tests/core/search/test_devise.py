import numpy as np
import pytest

from core.errors import ImpastoError
from core.images import Picture, read_pixels, write_picture
from core.paths import SAMPLE_PHOTOS
from core.search import DeviseRecipe, DeviseTraining, Library, load_encoder, open_words, tag_photo
from core.search.devise import HEAD_FORMAT
from core.search.labelled import read_labelled

# The names are far from what ImageNet would say, so only a trained head can know them.
CLASSES = {"Violins": "dog", "n04147183": "colosseum", "zzqx": "owl"}


def write_crops(folder, sample, count):
    pixels = read_pixels(SAMPLE_PHOTOS / f"{sample}.jpg")
    for n in range(count):
        write_picture(Picture(pixels[8 * n :, 12 * n :]), folder / f"{n}.jpg")


@pytest.fixture
def labelled(tmp_path):
    for name, sample in CLASSES.items():
        write_crops(tmp_path / "labelled" / name, sample, 1 if name == "zzqx" else 5)
    return tmp_path / "labelled"


def test_conse_works_at_once():
    assert "ConSE" in load_encoder("devise").title
    assert tag_photo(SAMPLE_PHOTOS / "toucan.jpg", model="devise")[0].label == "toucan"
    assert "toucan" in [
        tag.label for tag in tag_photo(SAMPLE_PHOTOS / "toucan.jpg", model="devise", vocabulary="wordnet")
    ]


def test_train_and_valid_folders_are_respected(tmp_path):
    for place in ("train/cat", "train/sea_horse", "valid/cat"):
        write_crops(tmp_path / place, "cat", 1)
    data = read_labelled(tmp_path, open_words())
    assert data.labels == ["cat", "sea horse"] and sorted(data.photos.values()) == [(0, False), (0, True), (1, False)]


def test_a_head_learns_its_classes_and_keeps_the_language(labelled, tmp_path, copy_samples):
    training = DeviseTraining(labelled)
    assert training.data.labels == ["violins", "schooner"] and "'zzqx'" in training.warnings[0]
    list(training)
    assert training.results["Held-out photos"][0] == 1
    path = training.save()
    library = Library(copy_samples(tmp_path / "photos", "dog", "colosseum", "toucan", "bus"), path.stem)
    library.update()
    assert [library.search(word, k=1)[0].path.stem for word in ("violin", "schooner", "toucan")] == [
        "dog",
        "colosseum",
        "toucan",
    ]
    assert len(Library(library.folder, "devise")) == 0  # another head, another store

    again = DeviseTraining(labelled)
    stages = {step.stage for step in again.testing_rates()}
    assert stages == {"Testing learning rates"} and again.output != path
    assert 1e-6 < again.suggested_rate() < 0.2

    arrays, details = HEAD_FORMAT.read(path)
    HEAD_FORMAT.write(tmp_path / "other.safetensors", arrays, details | {"words_fingerprint": "0"})
    with pytest.raises(ImpastoError, match="other word vectors"):
        load_encoder(tmp_path / "other.safetensors")


def test_fine_tuning_changes_and_saves_the_backbone(labelled):
    training = DeviseTraining(labelled, DeviseRecipe(fine_tune_epochs=1))
    list(training.reading())
    before = training.activations.clone()
    list(training)
    assert not np.array_equal(before, training.activations)
    encoder = load_encoder(path := training.save())
    assert any(name.startswith("backbone.") for name in HEAD_FORMAT.read(path)[0])
    assert encoder.embed_photo(SAMPLE_PHOTOS / "dog.jpg") @ encoder.embed_text("violins") > 0.5
