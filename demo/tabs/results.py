"""A gallery of hits, as Search and Similar both show it."""

import time
from functools import partial
from pathlib import Path

import gradio as gr

from core.errors import ImpastoError
from core.files import printable
from core.search.query import Term, show
from demo import widgets
from demo.studio import Studio
from demo.vault import Item
from demo.visitor import Visitor
from demo.widgets import said
from demo.wiring import Changes
from demo.wording import count, describe, duration

PAGE, MOST = 24, 480


class Results:
    def __init__(self, studio: Studio, tab: str) -> None:
        self._studio = studio
        self.note = widgets.note(f"{tab}-note")
        self.gallery = widgets.gallery(f"{tab}-results")
        with gr.Row():
            self.more = gr.Button("More results", visible=False)
            self.to_training = gr.Button("Use these as training photos", visible=False)
        self.shown = gr.State([])
        self.outputs = [self.gallery, self.more, self.to_training, self.shown]

    def cleared(self) -> Changes:
        hidden = {button: gr.update(visible=False) for button in (self.more, self.to_training)}
        return {**hidden, self.gallery: gr.update(items=[]), self.shown: []}

    def find(self, visitor: Visitor, terms: list[Term], k: int, like: Path | None = None) -> Changes:
        if self._studio.hosted and any(term.is_photo for term in terms):
            raise ImpastoError("Files on this server can't be named in a query; upload the photo in Similar.")
        started, opened = time.perf_counter(), self._studio.library(visitor)
        library, job = opened.library, opened.job
        if not (size := len(library)):
            if job.running:
                return self.cleared() | {self.note: said(f"No photo is indexed yet. {describe(job.latest)}", "busy")}
            raise ImpastoError(job.error or "This folder has no readable photos; choose another in Library.")
        hits = library.find(terms, min(k, MOST), like, copies=False)  # an upload may be a photo of the library
        items = [
            {
                "token": self._studio.vault.put(
                    Item(hit.path, thumbnail=partial(library.store.thumbnail, hit.id)), hit.id
                ),
                "name": printable(hit.path.name),
                "caption": f"{hit.score:.3f}",
                "faint": not hit.confident,
            }
            for hit in hits
        ]
        sure = sum(hit.confident for hit in hits)
        verdict = (
            f"{sure} of these {'matches' if sure == 1 else 'match'} well"
            if sure
            else "Nothing matches well; these are the closest"
        )
        query = show([Term(like.name), *terms] if like else terms)
        scope = f"{count(size, 'photo')}{' so far' if job.running and job.latest.total else ''}"
        status = f"{verdict}. Understood as {query}; {scope}, {duration(time.perf_counter() - started)}."
        return {
            self.gallery: gr.update(items=items),
            self.shown: items,
            self.note: said(status),
            self.more: gr.update(visible=len(hits) == k < MOST),
            self.to_training: gr.update(visible=bool(hits)),
        }
