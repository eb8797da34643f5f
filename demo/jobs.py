"""Long work on a thread of its own, so that it outlives the page that started it."""

import logging
import threading
from collections.abc import Callable, Iterator

from core.errors import ImpastoError, explain
from core.progress import Progress, Skipped


class Job:
    def __init__(self, work: Callable[["Job"], Iterator[Progress]], stage: str) -> None:
        """`work` should end early, keeping what it can, once `stopping` is set."""
        self.latest = Progress(0, 0, stage)
        self.losses: list[tuple[float, float]] = []
        self.skipped: list[Skipped] = []
        self.stopping = False
        self.error = self.outcome = ""
        self.shown: object = None  # whatever the work has for the page: a preview, a chart, a result
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self.stopping = True

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def until_stopped(self, steps: Iterator[Progress]) -> Iterator[Progress]:
        for step in steps:
            yield step
            if self.stopping:
                return

    def _run(self, work: Callable[["Job"], Iterator[Progress]]) -> None:
        try:
            for step in work(self):
                if step.stage != self.latest.stage:
                    self.losses = []
                self.latest = step
                self.losses += [] if step.loss is None else [(step.done, step.loss)]
                self.skipped += [step.skipped] if step.skipped else []
        except (ImpastoError, OSError) as error:
            self.error = explain(error)
        except Exception:
            logging.getLogger(__name__).exception("A job failed")
            self.error = "Something went wrong; the terminal that runs Impasto has the details."
