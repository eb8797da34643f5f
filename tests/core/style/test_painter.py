import cv2
import numpy as np
import pytest
import torch

from core.errors import ImpastoError
from core.hardware import PLAIN, Hardware
from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS
from core.style import Controls, Shelf, Steady, Style, export_onnx, load_style
from core.style.checkpoint import read_style


def coarse(pixels):
    return resize(pixels, 16, 12).mean(2).ravel()


@pytest.mark.parametrize("name", Shelf().paths())
def test_built_in_styles_paint_and_keep_the_subject(name):
    photo = resize(read_pixels(SAMPLE_PHOTOS / "astronaut.jpg"), 256, 256)
    painted = load_style(name)(photo)
    assert np.abs(painted - photo.astype(int)).mean() > 15
    assert np.corrcoef(coarse(painted), coarse(photo))[0, 1] > 0.6


@pytest.mark.parametrize("size", [(1, 1), (2, 37), (101, 67), (5000, 3)])
def test_the_size_is_kept(style, photo, size):
    painted = style(resize(photo, *size))
    assert painted.shape == (size[1], size[0], 3) and painted.dtype == np.uint8


def test_only_rgb_bytes_are_taken(style, photo):
    assert np.array_equal(style(photo[:, ::-1]), style(photo[:, ::-1].copy()))
    for wrong in (photo / 255, photo[..., 0], photo[:0], "a.jpg"):
        with pytest.raises(ImpastoError, match="uint8 RGB"):
            style(wrong)


@pytest.mark.parametrize("kind", ["compact", "classic"])
@pytest.mark.parametrize(
    ("hardware", "least"),
    [(Hardware(PLAIN.device, torch.float32, winograd=True), 50), (Hardware(PLAIN.device, torch.bfloat16), 33)],
)
def test_fast_paths_match_the_plain_one(photo, psnr, classic_file, kind, hardware, least):
    if hardware.winograd and not torch.backends.nnpack.is_available():
        pytest.skip("this build of torch has no NNPACK")
    parts = read_style(classic_file if kind == "classic" else Shelf().find("great-wave"))
    assert psnr(Style(*parts, hardware)(photo[:64, :96]), Style(*parts, PLAIN)(photo[:64, :96])) > least


@pytest.mark.parametrize(("kind", "least"), [("compact", 35), ("classic", 38)])
def test_this_machines_path_matches_the_plain_one(photo, psnr, classic_file, kind, least):
    path = classic_file if kind == "classic" else Shelf().find("great-wave")
    assert psnr(load_style(path)(photo), Style(*read_style(path), PLAIN)(photo)) > least


@pytest.mark.parametrize("kind", ["compact", "classic"])
def test_tiles_match_one_pass(photo, psnr, classic_file, kind):
    style = Style(*read_style(classic_file if kind == "classic" else Shelf().find("starry-night")), PLAIN)
    picture = resize(photo, 323, 40 if kind == "classic" else 270)
    assert psnr(style.strokes(picture, tile=128), style.strokes(picture)) > 50


def test_a_large_photo_looks_like_its_preview_and_keeps_fine_detail(style, photo, psnr):
    large = resize(photo, 3072, 600)
    large[:, 1000:1200:2] //= 2
    painted = style(large, brush=4)
    assert Controls().working_size(8000, 6000) == Controls().working_size(2048, 1536) == (1024, 768)
    assert Controls(brush="finest").working_size(8000, 6000) == (8000, 6000)
    assert (
        psnr(
            resize(painted, 128, 25), resize(style(resize(large, *Controls(brush=4).working_size(3072, 600))), 128, 25)
        )
        > 24
    )
    assert painted[:, 1001:1200:2].mean() - painted[:, 1000:1200:2].mean() > 15


def test_controls(style, photo, psnr):
    full, other = style(photo), load_style("kandinsky")
    assert np.array_equal(style(photo, strength=0), photo)
    assert np.abs(style(photo, strength=0.5) - (full / 2 + photo / 2)).max() <= 1
    assert np.abs(style.blend(other, 0.25)(photo) - (0.75 * full + 0.25 * other(photo))).max() <= 1
    chroma = [cv2.cvtColor(p, cv2.COLOR_RGB2YCrCb)[..., 1:] for p in (photo, style(photo, keep_colors=True), full)]
    assert psnr(chroma[0], chroma[1]) > psnr(chroma[0], chroma[2]) + 10
    for wrong in ({"strength": 2}, {"strength": float("nan")}, {"brush": "huge"}, {"brush": -1}):
        with pytest.raises(ImpastoError, match="must be"):
            style(photo, **wrong)


def test_steady_paint_calms_noise_and_leaves_no_trail(style, photo):
    noise, steady = np.random.default_rng(0), Steady()
    frames = [(photo + noise.normal(0, 3, photo.shape)).clip(0, 255).astype(np.uint8) for _ in range(8)]
    raw, calm = [style(frame) for frame in frames], [style.paint(frame, Controls(), steady) for frame in frames]
    assert np.abs(np.diff(np.array(calm, int), axis=0)).mean() < np.abs(np.diff(np.array(raw, int), axis=0)).mean() / 5
    covered = frames[0].copy()
    covered[40:80, 60:100] = (0, 255, 0)
    style.paint(covered, Controls(), steady)
    assert np.abs(style.paint(frames[0], Controls(), steady) - raw[0].astype(int))[40:80, 60:100].max() <= 1


@pytest.mark.parametrize("kind", ["compact", "classic"])
def test_onnx_matches_at_any_size(tmp_path, photo, psnr, classic_file, kind):
    import onnxruntime

    path = classic_file if kind == "classic" else Shelf().find("starry-night")
    export_onnx(path, tmp_path / "style.onnx")
    session, style = onnxruntime.InferenceSession(tmp_path / "style.onnx"), Style(*read_style(path), PLAIN)
    for picture in (photo, photo[:101, :75]):
        (painted,) = session.run(None, {"photo": picture.transpose(2, 0, 1)[None].astype(np.float32) / 255})
        assert psnr((painted[0].transpose(1, 2, 0) * 255).round().astype(np.uint8), style(picture)) > 50
