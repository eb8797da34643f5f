"""Progress and warnings, on standard error."""

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.progress import Progress, Skipped

_LOG_SECONDS = 15


def say(message: str) -> None:
    print(message, file=sys.stderr)


def follow(job: "Iterable[Progress]") -> "list[Skipped]":
    """Runs a job under a progress bar, or with a line now and then where there is no terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar

    from demo.wording import describe

    console, skipped, logged = Console(stderr=True), [], time.monotonic()
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        for step in job:
            bar.update(task, description=describe(step), completed=step.done, total=step.total or None)
            if step.skipped:
                skipped.append(step.skipped)
                say(f"Skipped {step.skipped.path}: {step.skipped.reason}")
            if not console.is_terminal and time.monotonic() - logged > _LOG_SECONDS:
                say(describe(step))
                logged = time.monotonic()
    return skipped
