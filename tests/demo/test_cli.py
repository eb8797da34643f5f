import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.harness import IMPASTO
from core.images import read_pixels
from core.paths import ASSETS, PAINTINGS, SAMPLE_PHOTOS
from demo.cli import main

CAT = SAMPLE_PHOTOS / "cat.jpg"


@pytest.fixture
def impasto(monkeypatch, capfd, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["impasto", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capfd.readouterr()

    return run


def test_help_and_the_list_of_styles_import_nothing_heavy():
    for command, absent in (("--help", ("torch", "numpy", "gradio")), ("styles", ("torch", "gradio"))):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *IMPASTO[1:], command], capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert result.returncode == 0 and "typer" in imported and not imported & set(absent)
    assert result.stdout.startswith("starry-night")


def test_stylize_a_photo_and_a_folder(impasto, copy_samples, tmp_path):
    assert impasto("stylize", CAT, "--style", "Great Wave", "-o", "new/cat.webp", "--brush", "broad") == (
        0,
        "new/cat.webp\n",
        "",
    )
    assert read_pixels("new/cat.webp").shape == read_pixels(CAT).shape
    (copy_samples(tmp_path / "in", "windmills") / "bad.png").touch()
    code, _, errors = impasto("stylize", "in", "-o", "out", "--blend", "kandinsky")
    assert code == 1 and "bad.png" in errors and Path("out/windmills.jpg").exists()
    assert impasto("stylize", "in/windmills.jpg", "-o", "in")[0] == 1  # that would be the input itself


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("stylize", CAT, "--style", "kandinski", "-o", "a.jpg"), "did you mean 'kandinsky'"),
        (("stylize", __file__, "-o", "a.jpg"), "not a picture"),
        (("stylize", "nowhere.jpg", "-o", "a.jpg"), "no file or folder"),
        (("stylize", CAT, "-o", "a.doc"), "end its name in"),
        (("stylize", CAT, "-o", CAT / "a.jpg"), "Can't write"),
        (("train", PAINTINGS / "hokusai_poppies.jpg", "--photos", "."), "no usable photo"),
        (("train", CAT, "--minutes", "-1"), "minutes must be"),
        (("search", ".", "dog + (cat"), "never closed"),
        (("search", ".", "-dog"), "only subtracts"),
        (("search", "nowhere", "dog"), "no folder"),
        (("search", ".", "dog", "--model", "siglp"), "did you mean 'siglip'"),
        (("train-devise", "."), "two or more class folders"),
        (("serve", "--auth", "nocolon"), "USER:PASSWORD"),
    ],
)
def test_a_failure_is_one_sentence(impasto, arguments, cause):
    code, output, errors = impasto(*arguments)
    assert (code, output, errors.count("\n")) == (1, "", 1) and cause in errors


def test_an_unusable_data_folder_is_named(impasto, monkeypatch):
    monkeypatch.setenv("IMPASTO_HOME", str(CAT))
    code, _, errors = impasto("index", SAMPLE_PHOTOS)
    assert code == 1 and "Can't write to the data folder" in errors


def test_search_similar_and_tag_print_json(impasto, copy_samples, tmp_path):
    folder = copy_samples(tmp_path / "photos", "toucan", "bus")
    hits = json.loads(impasto("search", folder, "toucan", "--json", "--model", "devise")[1])
    assert [list(hit) for hit in hits] == [["path", "score", "confident"]] * 2 and hits[0]["path"] == str(
        folder / "toucan.jpg"
    )
    (hit,) = json.loads(impasto("similar", folder, folder / "toucan.jpg", "--json", "--model", "devise")[1])
    assert hit["path"] == str(folder / "bus.jpg") and not hit["confident"]
    assert json.loads(impasto("tag", CAT, "--labels", "ship, cat", "--json")[1])[0]["label"] == "cat"


def test_offline_a_missing_model_is_explained_and_painting_works(tmp_path):
    offline = {**os.environ, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run([*IMPASTO, "tag", CAT], env=offline, capture_output=True, text=True)
    assert result.returncode == 1 and "go online" in result.stderr and result.stderr.count("\n") == 1
    subprocess.run([*IMPASTO, "stylize", CAT, "-o", tmp_path / "cat.jpg"], env=offline, check=True)


def test_with_cached_models_nothing_connects_anywhere(copy_samples, tmp_path):
    folder = copy_samples(tmp_path / "photos", "toucan")
    script = f"""if True:
        import os, sys
        from core.search import Library
        from core.style import train_style
        if sys.argv[1] == "watched":
            sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
        for model in ("siglip", "devise"):
            library = Library({str(folder)!r}, model)
            library.update(), library.search("bird")
        train_style({str(CAT)!r}, minutes=0.01, style_size=64)
    """
    watched = subprocess.run(
        [sys.executable, "-c", script, "watched"], env={**os.environ, "IMPASTO_HOME": str(tmp_path / "a")}
    )
    if watched.returncode == 9:  # the models were not cached yet
        subprocess.run([sys.executable, "-c", script, "free"], check=True)
        watched = subprocess.run(
            [sys.executable, "-c", script, "watched"], env={**os.environ, "IMPASTO_HOME": str(tmp_path / "b")}
        )
    assert watched.returncode == 0


def test_a_wheel_works_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ASSETS.parent, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    for folder in ("assets", "core", "demo"):
        files = {path.relative_to(source) for path in (source / folder).rglob("*") if path.is_file()}
        assert [file for file in files if not (site / file).exists()] == []
    result = subprocess.run([*IMPASTO, "stylize", CAT, "-o", "cat.jpg"], cwd=site)
    assert result.returncode == 0 and (site / "cat.jpg").exists()


def test_assets_stay_within_their_budget():
    sizes = [path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()]
    assert sum(sizes) < 55e6 and max(sizes) < 10e6
