import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from core.errors import ImpastoError
from core.images import Picture, read_frames, read_header, read_picture, read_pixels, write_frames, write_picture

SUFFIXES = [".jpg", ".png", ".webp", ".avif", ".heic", ".tif", ".gif", ".bmp"]
STORED = {  # how a camera stores an upright picture under each orientation tag
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.transpose(1, 0, 2),
    6: lambda p: np.rot90(p, 1),
    7: lambda p: np.rot90(p, 2).transpose(1, 0, 2),
    8: lambda p: np.rot90(p, 3),
}


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_keeps_the_picture(tmp_path, photo, psnr, suffix):
    write_picture(Picture(photo), tmp_path / f"a{suffix}")
    assert psnr(read_pixels(tmp_path / f"a{suffix}"), photo) > 27
    write_picture(Picture(photo[:1, :1]), tmp_path / f"dot{suffix}")
    assert read_pixels(tmp_path / f"dot{suffix}").shape == (1, 1, 3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_pictures_come_out_upright(photo, psnr, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    options = {"exif": exif.tobytes()} | ({} if kind == "TIFF" else {"quality": 95})
    content = encoded(Image.fromarray(STORED[orientation](photo[:48, :64])), kind, **options)
    assert psnr(read_pixels(content), photo[:48, :64]) > 27
    assert read_pixels(content, short_edge=24).shape == (24, 32, 3)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_alpha_is_kept_or_laid_on_white(tmp_path, photo, suffix):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    alpha[:, :64] = 0
    write_picture(Picture(photo, alpha), tmp_path / f"a{suffix}")
    picture = read_picture(tmp_path / f"a{suffix}")
    assert (picture.alpha is None) == (suffix in (".jpg", ".bmp"))
    assert picture.on_white()[:, :56].min() > 245


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.fromarray(np.full((4, 4), 128 * 257, np.uint16)), "PNG", (128, 128, 128)),
        (Image.fromarray(np.full((4, 4), 64 * 257, ">u2")), "TIFF", (64, 64, 64)),
        (Image.fromarray(np.full((4, 4), 0.5, np.float32)), "TIFF", (128, 128, 128)),
        (Image.new("CMYK", (4, 4), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("1", (4, 4), 1), "PNG", (255, 255, 255)),
        (Image.new("LA", (4, 4), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("RGB", (4, 4), (0, 102, 204)).quantize(), "GIF", (0, 102, 204)),
    ],
)
def test_every_mode_becomes_rgb(image, kind, colour):
    assert np.abs(read_pixels(encoded(image, kind)) - np.array(colour)).max() <= 1


def test_profiles_are_converted_and_damaged_ones_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    red = Image.new("RGB", (4, 4), (255, 0, 0))
    assert np.abs(read_pixels(encoded(red, "PNG", icc_profile=swapped))[0, 0] - np.array([0, 0, 255])).max() <= 2
    assert read_pixels(encoded(red, "PNG", icc_profile=srgb[:90]))[0, 0].tolist() == [255, 0, 0]


def test_location_tags_are_dropped(tmp_path, photo):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (52.0, 1.0, 2.0)
    source = encoded(Image.fromarray(photo), "JPEG", exif=exif)
    assert Image.open(io.BytesIO(source)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    write_picture(read_picture(source), tmp_path / "out.jpg")
    assert not Image.open(tmp_path / "out.jpg").getexif()


def test_a_huge_picture_is_refused_from_its_header():
    header = b"IHDR" + struct.pack(">IIBBBBB", 16_000, 16_000, 8, 2, 0, 0, 0)
    png = encoded(Image.new("RGB", (1, 1)), "PNG")
    with pytest.raises(ImpastoError, match="limit of 250 megapixels"):
        read_picture(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_off_file_is_named(tmp_path, photo, suffix):
    write_picture(Picture(photo), path := tmp_path / f"holiday{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImpastoError, match=r"holiday.*cut off"):
        read_picture(path)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]), st.integers(0, 400), st.binary(max_size=4))
def test_damage_gives_a_picture_or_a_clear_error(photo, kind, place, junk):
    content = encoded(Image.fromarray(photo[:16, :16]), kind)
    with suppress(ImpastoError):
        pixels = read_pixels(content[:place] + junk + content[place + len(junk) :], max_pixels=10**6)
        assert pixels.dtype == np.uint8 and pixels.shape[2] == 3


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_animations_keep_their_timing(tmp_path, photo, suffix, plays):
    frames = [Picture(np.roll(photo[:32, :32], 8 * n, 1), milliseconds=40 * n) for n in (1, 2, 3)]
    write_frames(frames, path := tmp_path / f"a{suffix}", plays)
    assert [frame.milliseconds for frame in read_frames(path)] == [40, 80, 120]
    assert read_header(path).plays == plays
