"""Small line charts as SVG, for the app and for files."""

import math
from collections.abc import Sequence

import numpy as np

Points = Sequence[tuple[float, float]]
_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 520, 170, 46, 24, 36
_MOST_POINTS = 120


def loss_chart(points: Points, x_name: str) -> str:
    """Single steps are noisy, so each point is the mean of a run of them."""
    if len(points) < 2:
        return ""
    runs = np.array_split(np.array(points), max(2, min(_MOST_POINTS, len(points) // 8)))
    means = [(float(x), float(y)) for x, y in (run.mean(0) for run in runs)]
    return _chart(means, x_name, {x: f"{x:.0f}" for x in np.linspace(means[0][0], means[-1][0], 4)})


def range_test_chart(points: Points) -> str:
    logs = [(math.log10(rate), loss) for rate, loss in points]
    powers = range(math.ceil(logs[0][0]), math.floor(logs[-1][0]) + 1)
    return _chart(logs, "learning rate", {power: f"1e{power}" for power in powers})


def _chart(points: Points, x_name: str, ticks: dict[float, str]) -> str:
    (x_low, y_low), (x_high, y_high) = np.min(points, 0), np.max(points, 0)
    floor = _HEIGHT - _BOTTOM

    def across(x: float) -> float:
        return _LEFT + (x - x_low) / (x_high - x_low or 1) * (_WIDTH - _LEFT - 20)

    def down(y: float) -> float:
        return floor - (y - y_low) / (y_high - y_low or 1) * (floor - _TOP)

    def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'

    labels = [label(across(x), floor + 15, text) for x, text in ticks.items()]
    labels += [label(_LEFT - 6, down(y) + 4, f"{y:.3g}", "end") for y in (y_low, y_high)]
    labels += [label(_WIDTH / 2, _HEIGHT - 4, x_name), label(_LEFT - 6, 12, "loss", "end")]
    line = " ".join(f"{across(x):.1f},{down(y):.1f}" for x, y in points)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" class="chart" role="img"'
        f' aria-label="Loss against {x_name}" font-family="sans-serif" font-size="11" fill="#8a8580">'
        f'<path d="M{_LEFT} {_TOP}V{floor}H{_WIDTH - 20}" fill="none" stroke="#8a8580" stroke-opacity=".5"/>'
        f'<polyline points="{line}" fill="none" stroke="#d9662b" stroke-width="2"/>{"".join(labels)}</svg>'
    )
