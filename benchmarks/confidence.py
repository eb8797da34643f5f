"""Checks the threshold behind `confident`, and suggests one: `python -m benchmarks.confidence LABELLED_DIR`.

The classes are dealt into two halves. With one half's photos as the library, its class names are
queries for something present and the other half's for something absent; then the halves swap.
"""

from pathlib import Path

import numpy as np
import typer

from benchmarks.timing import conclude
from core.search import load_encoder, open_words
from core.search.labelled import read_labelled


def main(folder: Path, model: str = "siglip", photos_per_class: int = 2) -> None:
    encoder, data = load_encoder(model), read_labelled(folder, open_words())
    members = [[path for path, (n, _) in data.photos.items() if n == number] for number in range(len(data.labels))]
    paths = [path for each in members for path in each[:photos_per_class]]
    classes = np.array([data.photos[path][0] for path in paths])
    photos = np.stack([encoder.embed_photo(path) for path in paths])
    scores = (np.stack(encoder.embed_labels(data.labels)) if model == "siglip" else data.vectors) @ photos.T
    scores = scores - encoder.text_thresholds(photos, len(paths) // 2) + encoder.text_threshold
    # Neighbours by name stay together, since folders like cougar_body and cougar_face show the same thing.
    half = np.unique([label.split()[0] for label in data.labels], return_inverse=True)[1] % 2
    same = half[:, None] == half[classes]
    present, absent = (np.where(side, scores, -1).max(1) for side in (same, ~same))

    pairs, alike = photos @ photos.T - 2 * np.eye(len(paths)), classes[:, None] == classes
    near, far = (np.where(side, pairs, -1).max(1) for side in (alike, half[classes][:, None] != half[classes]))
    for kind, yes, no, used in (
        ("photo", near, far, encoder.photo_threshold),
        ("text", present, absent, encoder.text_threshold),
    ):
        balanced = max(np.linspace(0, 1, 501), key=lambda t: min(np.mean(yes >= t), np.mean(no < t)))
        found, refused = np.mean(yes >= used), np.mean(no < used)
        print(f"{kind}: at {used:.3f}, {found:.2f} present, {refused:.2f} absent; balanced at {balanced:.3f}")
    conclude(f"{found:.2f} present, {refused:.2f} absent, over {len(paths)} photos", min(found, refused) >= 0.9)


if __name__ == "__main__":
    typer.run(main)
