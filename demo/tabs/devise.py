"""The part of the Library tab that teaches DeViSE one's own classes."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

import core.search
from core.errors import ImpastoError
from core.progress import Progress
from core.search.devise_recipe import DeviseRecipe
from demo.charts import loss_chart, range_test_chart
from demo.jobs import Job
from demo.studio import Studio
from demo.tabs.watcher import Watcher
from demo.visitor import Visitor
from demo.wiring import Changes


class DevisePanel:
    def __init__(self, studio: Studio) -> None:
        self._studio, usual = studio, DeviseRecipe()
        with gr.Accordion("Teach DeViSE your own classes", open=False, visible=not studio.hosted):
            about = "A folder that holds one folder of photos for each class, named by words or WordNet ids"
            self.folder = gr.Textbox(label="Labelled folder", info=about, max_lines=1)
            with gr.Row():
                self.vectors = gr.Textbox(label="fastText file or hub id", placeholder="Built in", max_lines=1)
                self.epochs = gr.Number(usual.epochs, label="Epochs", precision=0)
                self.rate = gr.Number(usual.rate, label="Peak learning rate", step=0.0005)
                self.fine_tune = gr.Number(0, label="Fine-tuning epochs (slow)", precision=0)
            with gr.Row():
                self.start, self.test = gr.Button("Train", variant="primary"), gr.Button("Test learning rates")
            self.watcher = Watcher(studio, "devise", self.show)
            self.chart = gr.HTML(elem_id="devise-chart", js_on_load=None)

    def wire(self, opened: list[Any], model: gr.Dropdown) -> None:
        self._model = model
        wiring = self.watcher.wire([self.chart, model])
        inputs = [self.folder, self.vectors, self.epochs, self.rate, self.fine_tune]
        wiring.on([self.start.click], self.train, inputs, name="train_devise")
        wiring.on([self.test.click], self.test_rates, inputs)
        wiring.on(opened, self.watcher.watch, name="devise_opened")

    def train(self, visitor: Visitor, *settings: Any) -> Changes:
        return self._begin(visitor, False, *settings)

    def test_rates(self, visitor: Visitor, *settings: Any) -> Changes:
        return self._begin(visitor, True, *settings)

    def _begin(
        self, visitor: Visitor, testing: bool, text: str, vectors: str, epochs: int, rate: float, tune: int
    ) -> Changes:
        if not (text or "").strip():
            raise ImpastoError("Name the folder of class folders first.")
        folder, recipe = self._studio.server_folder(text), DeviseRecipe(epochs or 0, rate or 0, tune or 0)

        def work(job: Job) -> Iterator[Progress]:
            training = core.search.DeviseTraining(folder, recipe, (vectors or "").strip() or None)
            yield from job.until_stopped(training.testing_rates() if testing else iter(training))
            if job.stopping:
                job.outcome = "Stopped. The photos read so far need not be read again."
            elif testing:
                job.shown = range_test_chart(training.rate_losses)
                job.outcome = f"The suggested peak rate is {training.suggested_rate():.1e}."
            else:
                saved = f"Saved as \u201c{training.save().stem}\u201d; choose it as the model in Search."
                job.outcome = "\n".join([*training.warnings, *training.report(), saved])

        return self.watcher.start(visitor, work, "Reading the classes")

    def show(self, visitor: Visitor, job: Job, running: bool) -> Changes:
        chart = job.shown or loss_chart(job.losses, "steps")
        return {self.chart: chart, self._model: gr.update(choices=self._studio.models())}
