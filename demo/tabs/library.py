"""Library: which folder is searched, and how its indexing is going."""

import os
import time
from typing import Any

import gradio as gr

from core.errors import ImpastoError, explain
from core.files import printable
from core.paths import SAMPLE_PHOTOS
from demo import widgets
from demo.studio import Studio
from demo.tabs.devise import DevisePanel
from demo.visitor import Visitor
from demo.widgets import job_note, said
from demo.wiring import Changes, Wiring
from demo.wording import count

_MOST_LISTED = 200


class LibraryTab:
    def __init__(self, studio: Studio) -> None:
        self._studio, local = studio, not studio.hosted
        lead = "Choose the folder that Search and Similar look in. Nothing is ever written there."
        widgets.heading(lead if local else "Search and Similar look in the photos that this server offers.", lead=True)
        with gr.Row(elem_classes="bar", visible=local):
            hint = "~/Pictures, or nothing for the sample photos"
            self.folder = gr.Textbox(label="Photo folder", placeholder=hint, container=False, scale=5, max_lines=1)
            self.index = gr.Button("Index this folder", variant="primary")
        self.note = widgets.note("library-note")
        self.stop = gr.Button("Stop indexing", visible=False)
        self.skipped = gr.Textbox(label="Skipped files", interactive=False, visible=False, max_lines=12)
        self.devise = DevisePanel(studio)

    def wire(self, opened: list[Any], model: gr.Dropdown, elsewhere: list[gr.HTML]) -> None:
        self.timer = widgets.timer()
        self.revision = gr.Number(0, visible="hidden")  # changes when results should be looked up again
        self._model, self._elsewhere = model, elsewhere
        outputs = [self.stop, self.skipped, self.timer, self.revision, self.folder, model, *elsewhere]
        wiring = Wiring(self._studio, self.note, outputs)
        wiring.on(opened, self.open)
        wiring.on([self.timer.tick], self.watch)
        wiring.on([self.stop.click], self.halt)
        wiring.on([self.index.click, self.folder.submit], self.choose, [self.folder], name="choose_folder")
        wiring.on([model.input], self.switch, [model], name="choose_model")
        self.devise.wire(opened, model)

    def open(self, visitor: Visitor) -> Changes:
        changes: Changes = {self._model: gr.update(choices=self._studio.models(), value=visitor.model)}
        if not self._studio.hosted and self._studio.folder != SAMPLE_PHOTOS:
            changes[self.folder] = printable(self._studio.folder)
        return changes | self._status(visitor, recheck=True)

    def choose(self, visitor: Visitor, folder: str | None) -> Changes:
        self._studio.choose_folder(folder or "")
        self._studio.library(visitor).recheck(force=True)
        return self._status(visitor) | {self.revision: time.time()}

    def switch(self, visitor: Visitor, model: str) -> Changes:
        visitor.model = model
        return self._status(visitor, recheck=True) | {self.revision: time.time()}

    def halt(self, visitor: Visitor) -> Changes:
        if not self._studio.hosted:
            self._studio.library(visitor).job.stop()
        return self._status(visitor)

    def watch(self, visitor: Visitor) -> Changes:
        return self._status(visitor, announce=True)

    def _status(self, visitor: Visitor, recheck: bool = False, announce: bool = False) -> Changes:
        try:
            opened = self._studio.library(visitor)
        except (ImpastoError, OSError) as error:
            failed = said(explain(error), "error")
            return {self.timer: gr.Timer(active=False), **dict.fromkeys([self.note, *self._elsewhere], failed)}
        if recheck:
            opened.recheck()
        library, job = opened.library, opened.job
        running, skipped = job.running, list(dict.fromkeys(library.store.skipped() + job.skipped))
        place = "the sample photos" if library.folder == SAMPLE_PHOTOS else "this folder"
        summary = f"{count(len(library), 'photo')} indexed in {place}, searched with {library.encoder.title}."
        status = job_note(job, running, summary)
        lines = [f"{os.path.relpath(s.path, library.folder)}: {s.reason}" for s in skipped[:_MOST_LISTED]]
        listing = gr.update(
            value=printable("\n".join(lines)), label=f"{count(len(skipped), 'file')} skipped", visible=bool(lines)
        )
        return {
            **dict.fromkeys([self.note, *self._elsewhere], status),
            self.timer: gr.Timer(active=running),
            self.stop: gr.update(visible=running and not self._studio.hosted),
            self.skipped: listing,
            **({self.revision: time.time()} if announce and not running else {}),
        }
