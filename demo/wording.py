"""Phrases that the command line and the app share."""

from core.progress import Progress


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def describe(step: Progress) -> str:
    parts = [f"{step.done:,.0f} of {step.total:,.0f}, {step.rate:.1f} a second"] if step.counted and step.done else []
    parts += [] if step.loss is None else [f"loss {step.loss:.3g}"]
    parts += [f"{duration(max(1, step.seconds_left))} left"] if step.seconds_left else []
    return f"{step.stage}: {', '.join(parts)}" if parts else f"{step.stage}\u2026"
