"""Brings any Pillow mode and colour profile to 8-bit sRGB with straight alpha."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_PROFILE_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}


def split_alpha(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """The colours in mode L, RGB or CMYK, and the alpha unless all is opaque."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        scale = 1 / 257 if image.mode != "F" else 255 if np.nanmax(values) <= 1.5 else 1
        grey = (np.nan_to_num(values * np.float32(scale)).clip(0, 255) + 0.5).astype(np.uint8)
        key = image.info.get("transparency")
        return Image.fromarray(grey), None if key is None else Image.fromarray((values != key) * np.uint8(255))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        alpha = None if alpha.getextrema()[0] == 255 else alpha
    return image if image.mode in _PROFILE_MODES.values() else image.convert("RGB"), alpha


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    found = _transform(profile, image.mode == "CMYK") if isinstance(profile, bytes) else None
    if found is None:
        return image if image.mode == "RGB" else image.convert("RGB")
    transform, mode = found
    return transform.apply(image if image.mode == mode else image.convert(mode))


@lru_cache(maxsize=16)
def _transform(profile: bytes, cmyk: bool) -> tuple[ImageCms.ImageCmsTransform, str] | None:
    """None for sRGB itself, and for a damaged or mismatched profile, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _PROFILE_MODES[source.profile.xcolor_space.strip()]
        if (mode == "CMYK") != cmyk:
            return None
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, KeyError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":
        probe = np.indices((6, 6, 6)).reshape(3, 1, -1).transpose(1, 2, 0) * 51
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe.astype(np.uint8)))) - probe).max() <= 1:
            return None
    return transform, mode
