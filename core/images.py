"""The one way a picture is read or written: upright, in sRGB, and without its tags."""

import io
import math
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from core.colour import split_alpha, to_srgb
from core.errors import ImpastoError
from core.files import StrPath, replacing

Pixels = NDArray[np.uint8]  # height x width x 3, RGB
Source = StrPath | bytes

MAX_PIXELS = 250_000_000
_READABLE = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
_WRITABLE: dict[str, tuple[str, int, dict[str, Any]]] = {  # suffix: format, longest edge, options
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), ("JPEG", 65_500, {"quality": 95, "subsampling": 0})),
    **dict.fromkeys((".heic", ".heif", ".hif"), ("HEIF", 32_768, {"quality": 90, "enc_params": {"preset": "fast"}})),
    **dict.fromkeys((".tif", ".tiff"), ("TIFF", MAX_PIXELS, {"compression": "tiff_lzw"})),
    ".png": ("PNG", MAX_PIXELS, {"compress_level": 1}),  # paint hardly compresses further
    ".webp": ("WEBP", 16_383, {"quality": 95, "method": 2}),
    ".avif": ("AVIF", 32_768, {"quality": 90, "speed": 9}),
    ".gif": ("GIF", 65_535, {}),
    ".bmp": ("BMP", MAX_PIXELS, {}),
}
_OPAQUE_FORMATS = ("JPEG", "BMP")
_ANIMATED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this size and refuses at twice it
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about tags, which are dropped anyway


class UnreadablePicture(ImpastoError):
    def __init__(self, source: Source, reason: str) -> None:
        super().__init__(f"Can't read {'the picture' if isinstance(source, bytes) else Path(source).name}: {reason}.")
        self.reason = reason


class NotAPicture(UnreadablePicture):
    pass


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    alpha: NDArray[np.uint8] | None = None
    milliseconds: int = 0  # how long it shows, as a frame of an animation

    def on_white(self) -> Pixels:
        if self.alpha is None:
            return self.pixels
        photo = Image.fromarray(self.pixels)
        return np.array(Image.composite(photo, Image.new("RGB", photo.size, "white"), Image.fromarray(self.alpha)))


@dataclass(frozen=True)
class Header:
    width: int  # as stored, which may be sideways
    height: int
    frames: int  # 1 unless it is an animation; further pages and stereo halves do not count
    plays: int  # 0 is for ever

    @property
    def megapixels(self) -> float:
        return self.width * self.height / 1e6


@contextmanager
def _opened(source: Source, max_pixels: int = MAX_PIXELS) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else Path(source), formats=_READABLE) as image:
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UnreadablePicture(source, f"it is over the limit of {max_pixels / 1e6:g} megapixels") from None
    except UnidentifiedImageError:
        kinds = "JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF or BMP"
        raise NotAPicture(source, f"it is not a picture ({kinds}), or it is cut off") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error) as error:
        reason = getattr(error, "strerror", None) or "it is damaged or cut off"
        raise UnreadablePicture(source, reason.lower()) from error


def _decode(image: Image.Image, short_edge: int | None = None) -> Picture:
    scale = min(1, short_edge / min(image.size)) if short_edge else 1
    if scale < 1:  # JPEG and HEIC can then skip most of the decoding
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    image.load()
    try:
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):  # the picture is whole, only its tags are not
        turn = None

    def finish(plane: Image.Image) -> Image.Image:
        if short_edge and min(plane.size) > short_edge:
            width, height = (round(edge * short_edge / min(plane.size)) for edge in plane.size)
            plane = plane.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        return plane if turn is None else plane.transpose(turn)

    colours, alpha = split_alpha(image)
    pixels = np.array(to_srgb(finish(colours), image.info.get("icc_profile")))
    return Picture(pixels, None if alpha is None else np.array(finish(alpha)), round(image.info.get("duration") or 0))


def read_picture(source: Source, short_edge: int | None = None, max_pixels: int = MAX_PIXELS) -> Picture:
    """The picture, or an animation's first frame. One larger than `short_edge` is shrunk to it."""
    with _opened(source, max_pixels) as image:
        return _decode(image, short_edge)


def read_pixels(source: Source, short_edge: int | None = None, max_pixels: int = MAX_PIXELS) -> Pixels:
    return read_picture(source, short_edge, max_pixels).on_white()


def read_header(source: Source, max_pixels: int = MAX_PIXELS) -> Header:
    with _opened(source, max_pixels) as image:
        frames = getattr(image, "n_frames", 1) if image.format in _ANIMATED_FORMATS else 1
        loop = image.info.get("loop")
        plays = 1 if loop is None else loop + 1 if loop and image.format == "GIF" else loop  # GIF counts repeats
        return Header(image.width, image.height, frames, plays)


def read_frames(source: Source) -> Iterator[Picture]:
    with _opened(source) as image:
        for frame in ImageSequence.Iterator(image):
            yield _decode(frame)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3))


def fitted_size(pixels: Pixels, long_edge: int) -> tuple[int, int]:
    """The width and height, shrunk in proportion if either is over `long_edge`."""
    height, width = pixels.shape[:2]
    scale = min(1, long_edge / max(height, width))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrink(pixels: Pixels, long_edge: int) -> Pixels:
    return resize(pixels, *fitted_size(pixels, long_edge))


def to_jpeg(pixels: Pixels, quality: int = 88) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling=0 if quality > 90 else 2)
    return buffer.getvalue()


def can_write(path: Path) -> bool:
    return path.suffix.lower() in _WRITABLE


def output_format(path: Path) -> str:
    if not can_write(path):
        raise ImpastoError(
            f"Can't write {path.name}: end its name in .jpg, .png, .webp, .avif, .heic, .tif, .gif or .bmp."
        )
    return _WRITABLE[path.suffix.lower()][0]


def can_animate(path: Path) -> bool:
    return output_format(path) in _ANIMATED_FORMATS


def write_picture(picture: Picture, path: StrPath) -> None:
    write_frames([picture], Path(path))


def write_frames(frames: Iterable[Picture], path: Path, plays: int = 0) -> None:
    """Writes a still or an animation, in the format that the name's ending asks for."""
    kind = output_format(path)
    _, longest, options = _WRITABLE[path.suffix.lower()]
    images, durations = [], []
    for frame in frames:
        image = Image.fromarray(frame.on_white() if kind in _OPAQUE_FORMATS else frame.pixels)
        if frame.alpha is not None and kind not in _OPAQUE_FORMATS:
            image.putalpha(Image.fromarray(frame.alpha))
        if max(image.size) > longest:
            raise ImpastoError(f"Can't write {path.name}: {kind} holds at most {longest:,} pixels a side; use .png.")
        images.append(image)
        durations.append(frame.milliseconds)
    if len(images) > 1:
        if any(image.mode == "RGBA" for image in images):
            images = [image.convert("RGBA") for image in images]
        options = {**options, "save_all": True, "append_images": images[1:], "duration": durations}
        if kind != "GIF":
            options["loop"] = plays
        else:
            options["disposal"] = 2 if images[0].mode == "RGBA" else 1
            if plays != 1:
                options["loop"] = max(0, plays - 1)
    with replacing(path) as partial:
        images[0].save(partial, kind, **options)
