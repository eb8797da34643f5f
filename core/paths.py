"""Where Impasto's own files are, and where it keeps what users make."""

import os
from pathlib import Path

from platformdirs import user_data_path

ASSETS = Path(__file__).resolve().parent.parent / "assets"
SAMPLE_PHOTOS = ASSETS / "photos"
PAINTINGS = ASSETS / "paintings"


def data_folder(name: str) -> Path:
    """A folder of the user's data. Whoever writes there creates it."""
    home = os.environ.get("IMPASTO_HOME")
    return (Path(home).expanduser().absolute() if home else user_data_path("impasto", appauthor=False)) / name
