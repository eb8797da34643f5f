"""Similar: photos by example, and a photo's tags."""

from typing import Any

import gradio as gr

from core.folders import PICTURE_SUFFIXES
from core.search.query import Term, parse
from core.search.tags import split_labels
from demo import widgets
from demo.studio import Studio
from demo.tabs.results import PAGE, Results
from demo.visitor import Json, Visitor
from demo.widgets import said
from demo.wiring import Changes, Wiring


class SimilarTab:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        widgets.heading("Start from any photo, then keep clicking results to wander.", lead=True)
        with gr.Row(elem_classes="split"):
            with gr.Column(scale=2, min_width=300):
                accept = ",".join(PICTURE_SUFFIXES)
                self.photo = widgets.dropzone("similar-photo", "Drop, paste or choose a photo", accept, paste=True)
                self.tags = widgets.note("similar-tags")
                self.words = gr.Textbox(
                    label="Add or subtract words", placeholder="snow - people", max_lines=1, submit_btn="Find"
                )
                self.labels = gr.Textbox(
                    label="Tag with your own labels", placeholder="cat, dog, horse", max_lines=1, submit_btn="Tag"
                )
            with gr.Column(scale=4, min_width=300):
                self.progress = widgets.note("similar-progress")
                self.results = Results(studio, "similar")

    def wire(self, opened: Any, library_changed: Any, first_photo: Json) -> None:
        def open_tab(visitor: Visitor, photo: list[Json]) -> Changes:
            return {} if photo else {self.photo: [first_photo]}

        wiring = Wiring(self._studio, self.results.note, [self.photo, *self.results.outputs])
        inputs, changed = [self.photo, self.words], [self.photo.change, library_changed]
        wiring.on([opened], open_tab, [self.photo])
        wiring.on([*changed, self.words.submit], self.find, inputs, name="similar", on_failure=self.results.cleared())
        wiring.on([self.results.more.click], self.find, [*inputs, self.results.shown], name="similar_more")
        Wiring(self._studio, self.tags, []).on([*changed, self.labels.submit], self.tag, [self.photo, self.labels])

    def find(self, visitor: Visitor, photo: list[Json], words: str | None, shown: list[Json] | None = None) -> Changes:
        if not photo:
            return self.results.cleared() | {self.results.note: said("")}
        terms: list[Term] = parse(words, beside_photo=True) if words and words.strip() else []
        return self.results.find(visitor, terms, len(shown or []) + PAGE, visitor.file(photo[0]))

    def tag(self, visitor: Visitor, photo: list[Json], labels: str | None) -> Changes:
        if not photo or not len(library := self._studio.library(visitor).library):
            return {self.tags: said("")}
        tags = library.tags(visitor.file(photo[0]), split_labels(labels or ""))
        return {
            self.tags: {
                **said("Tags:" if tags else "No tag fits this photo well."),
                "chips": [tag.label for tag in tags],
            }
        }
