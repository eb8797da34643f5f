"""Starts one kind of long job for a visitor, and shows it: a note, a Stop button, and a timer while it runs."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from core.errors import ImpastoError
from core.progress import Progress
from demo import widgets
from demo.jobs import Job
from demo.studio import Studio
from demo.visitor import Visitor
from demo.wiring import Changes, Wiring


class Watcher:
    def __init__(
        self, studio: Studio, name: str, show: Callable[[Visitor, Job, bool], Changes], stop: str = "Stop"
    ) -> None:
        """`show` gives the tab's own changes, for a job and whether it is running."""
        self._studio, self._name, self._show = studio, name, show
        self.note = widgets.note(f"{name}-note")
        self._stop = gr.Button(stop, visible=False)

    def wire(self, outputs: list[Any]) -> Wiring:
        """Returns the wiring for handlers that start or watch the job, and may change `outputs`."""
        self._timer = widgets.timer()
        wiring = Wiring(self._studio, self.note, [self._stop, self._timer, *outputs])
        wiring.on([self._timer.tick], self.watch)
        wiring.on([self._stop.click], self.halt)
        return wiring

    def running(self, visitor: Visitor) -> bool:
        return visitor.running(self._name)

    def start(self, visitor: Visitor, work: Callable[[Job], Iterator[Progress]], stage: str, most: int = 1) -> Changes:
        with self._studio.lock:
            if self.running(visitor) or self._studio.running(self._name) >= most:
                raise ImpastoError(f"Such a job is running already; the limit is {most} at a time, and one each.")
            visitor.jobs[self._name] = Job(work, stage)
        return self.watch(visitor)

    def halt(self, visitor: Visitor) -> Changes:
        if job := visitor.jobs.get(self._name):
            job.stop()
        return self.watch(visitor)

    def watch(self, visitor: Visitor) -> Changes:
        job = visitor.jobs.get(self._name)
        running = job is not None and job.running
        changes: Changes = {self._timer: gr.Timer(active=running), self._stop: gr.update(visible=running)}
        return (
            changes | {self.note: widgets.job_note(job, running)} | self._show(visitor, job, running)
            if job
            else changes
        )
