"""Search: photos by words and word arithmetic."""

from typing import Any

import gradio as gr

from core.errors import ImpastoError
from core.search.devise import Devise
from core.search.encoder import load_encoder
from core.search.query import parse
from core.search.words import WordTable
from demo import widgets
from demo.studio import Studio
from demo.tabs.results import PAGE, Results
from demo.visitor import Json, Visitor
from demo.widgets import said
from demo.wiring import Changes, Wiring

EXAMPLES = ("a castle", "people playing music", "sail + boat", "boat - sail", "(engine + boat)/2", "2*bird + 0.5*water")


class SearchTab:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        widgets.heading("Describe a photo, or add and subtract words. Click a result to see photos like it.", lead=True)
        with gr.Row(elem_classes="bar"):
            self.query = gr.Textbox(
                label="Search",
                placeholder="a dog on a beach",
                submit_btn="Search",
                container=False,
                scale=5,
                max_lines=1,
            )
            self.model = gr.Dropdown(studio.models(), value="siglip", label="Model", container=False, min_width=200)
        with gr.Row(elem_classes="chips"):
            self.examples = [gr.Button(example, size="sm", scale=0, min_width=0) for example in EXAMPLES]
        self.progress = widgets.note("search-progress")
        self.results = Results(studio, "search")
        with gr.Accordion("Word explorer", open=False) as self.explorer:
            self.nearest = widgets.note("nearest-words", "Search for something to see the words nearest to it.")
            with gr.Row(equal_height=True):
                self.first, self.second = gr.Textbox("cat", label="One word"), gr.Textbox("tiger", label="Another word")
                self.compare = gr.Button("How close are they?")
            self.closeness = widgets.note("word-closeness")

    def wire(self, library_changed: Any) -> None:
        wiring, failed = Wiring(self._studio, self.results.note, self.results.outputs), self.results.cleared()
        exploring = Wiring(self._studio, self.nearest, [])
        wiring.on([self.query.submit, library_changed], self.search, [self.query], name="search", on_failure=failed)
        wiring.on([self.results.more.click], self.search, [self.query, self.results.shown], name="search_more")
        for button in self.examples:
            button.click(None, button, self.query, js="text => text")
            wiring.on([button.click], self.search, [button], on_failure=failed)
        exploring.on([self.results.shown.change, self.explorer.expand], self.explore, [self.query])
        compared = [self.compare.click, self.first.submit, self.second.submit]
        Wiring(self._studio, self.closeness, []).on(compared, self.compare_words, [self.first, self.second])

    def search(self, visitor: Visitor, query: str | None, shown: list[Json] | None = None) -> Changes:
        if not query or not query.strip():
            return self.results.cleared() | {self.results.note: said("")}
        return self.results.find(visitor, parse(query), len(shown or []) + PAGE)

    def explore(self, visitor: Visitor, query: str | None) -> Changes:
        if not query or not query.strip():
            return {}
        terms = [term for term in parse(query) if not term.is_photo]
        if not terms:
            raise ImpastoError("This query has no words.")
        nearest = self._words(visitor).nearest_to_sum([(term.text, term.weight) for term in terms], 12)
        return {self.nearest: said("Nearest words: " + ", ".join(f"{word} {score:.2f}" for word, score in nearest))}

    def compare_words(self, visitor: Visitor, first: str | None, second: str | None) -> Changes:
        score = self._words(visitor).closeness((first or "")[:200], (second or "")[:200])
        return {self.closeness: said(f"Closeness {score:.2f}, where 1 is the same and 0 is unrelated.")}

    @staticmethod
    def _words(visitor: Visitor) -> WordTable:
        """The chosen DeViSE model's words; SigLIP has no word list, so it borrows the built-in one."""
        encoder = load_encoder("devise" if visitor.model == "siglip" else visitor.model)
        assert isinstance(encoder, Devise)
        return encoder.words
