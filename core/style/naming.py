"""What a painted file is called."""

from pathlib import Path

from core import images
from core.folders import is_video


def output_name(name: str) -> str:
    """The same name where its format is quick to write and opens anywhere; else one with an ending added."""
    suffix = Path(name).suffix.lower()
    if is_video(name):
        return name if suffix == ".mp4" else f"{name}.mp4"
    return name if images.can_write(Path(name)) and suffix not in (".heic", ".heif", ".hif") else f"{name}.jpg"
