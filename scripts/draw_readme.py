"""Draws the README's two pictures: `python -m scripts.draw_readme`."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import chromium, running_app
from core.images import read_pixels, to_jpeg
from core.paths import ASSETS, SAMPLE_PHOTOS
from core.style import load_style
from scripts.train_styles import STYLES

IMAGES = ASSETS.parent / "docs/images"


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    photo, tiles = read_pixels(SAMPLE_PHOTOS / "chateau_de_chenonceau.jpg"), []
    for name in STYLES:
        style = load_style(name)
        tile = Image.fromarray(style(photo))
        tile.paste(Image.fromarray(read_pixels(style.card.thumbnail, 72)), (8, tile.height - 80))
        font = ImageFont.load_default(22)
        ImageDraw.Draw(tile).text((112, tile.height - 34), name, "white", font, stroke_width=2, stroke_fill="black")
        tiles.append(np.array(tile))
    (IMAGES / "styles.jpg").write_bytes(to_jpeg(np.vstack([np.hstack(tiles[:4]), np.hstack(tiles[4:])])))
    with tempfile.TemporaryDirectory() as home, running_app(Path(home)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(server.url)
        page.wait_for_selector("#stylize-result .after")
        page.wait_for_timeout(1000)
        page.screenshot(path=IMAGES / "stylize.jpg", quality=88)


if __name__ == "__main__":
    main()
