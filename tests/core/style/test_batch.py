import numpy as np
import pytest

from core.errors import ImpastoError
from core.images import Picture, read_header, read_picture, read_pixels, write_frames, write_picture
from core.style import Controls, painting_folder, stylize_file, stylize_folder


@pytest.fixture
def folder(tmp_path, photo):
    for name in ("a.jpg", "a.png", "a.heic", "a.heic.jpg", "trip/b.webp", ".hidden/c.jpg"):
        write_picture(Picture(photo[:48, :64]), tmp_path / "in" / name)
    (tmp_path / "in/broken.jpg").write_text("not a picture")
    (tmp_path / "in/notes.txt").write_text("nor this")
    return tmp_path / "in"


def made(folder):
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in folder.rglob("[!.]*.*")}


def test_a_folder_keeps_its_tree_and_lists_bad_files(style, folder, tmp_path):
    skipped = stylize_folder(style, folder, tmp_path / "out")
    assert [bad.path for bad in skipped] == [str(folder / "broken.jpg")]
    assert set(made(tmp_path / "out")) == {"a.jpg", "a.png", "a.heic.jpg", "a.heic-2.jpg", "trip/b.webp"}


def test_a_folder_goes_on_after_an_interruption_but_not_with_other_settings(style, folder):
    run = painting_folder(style, folder, output := folder / "painted", Controls())
    next(run)
    run.close()
    first = made(output)
    stylize_folder(style, folder, output)
    second = made(output)
    assert first and len(second) == 5 and first.items() <= second.items()
    stylize_folder(style, folder, output, Controls(strength=0.5))
    assert not second.items() & made(output).items()


def test_inputs_and_other_peoples_files_are_never_overwritten(style, folder, tmp_path, photo):
    write_picture(Picture(photo), precious := tmp_path / "out/a.png")
    assert any("left alone" in bad.reason for bad in stylize_folder(style, folder, precious.parent))
    assert np.array_equal(read_pixels(precious), photo)
    (tmp_path / "link.jpg").symlink_to(folder / "a.jpg")
    with pytest.raises(ImpastoError, match="never overwrites"):
        stylize_file(style, tmp_path / "link.jpg", folder / "a.jpg")
    with pytest.raises(ImpastoError, match="among the inputs"):
        stylize_folder(style, folder, folder)


def test_colours_under_clear_pixels_do_not_matter(style, tmp_path, photo):
    alpha = np.where(np.arange(160) < 80, 0, 255).astype(np.uint8)[None].repeat(128, 0)
    for name, hidden in (("black", 0), ("white", 255)):
        write_picture(Picture(np.where(alpha[..., None], photo, np.uint8(hidden)), alpha), tmp_path / f"{name}.png")
        stylize_file(style, tmp_path / f"{name}.png", tmp_path / f"{name}-out.png")
    black, white = (read_picture(tmp_path / f"{name}-out.png") for name in ("black", "white"))
    assert np.array_equal(black.pixels, white.pixels) and np.array_equal(black.alpha, alpha)


@pytest.mark.parametrize(("suffix", "frames"), [(".gif", 3), (".webp", 3), (".jpg", 1)])
def test_animations_stay_animated_where_they_can(style, tmp_path, photo, suffix, frames):
    write_frames([Picture(np.roll(photo, 20 * n, 1), milliseconds=50) for n in range(3)], tmp_path / "in.gif")
    stylize_file(style, tmp_path / "in.gif", tmp_path / f"out{suffix}")
    assert read_header(tmp_path / f"out{suffix}").frames == frames
