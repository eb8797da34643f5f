"""Train: learn a style from a painting, and look after one's styles."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

import core.style
from core.errors import ImpastoError
from core.folders import PICTURE_SUFFIXES
from core.images import read_pixels
from core.paths import SAMPLE_PHOTOS
from core.progress import Progress
from core.style.painting import USUAL_SIZE
from core.style.recipe import USUAL_MINUTES, Recipe
from demo import widgets
from demo.charts import loss_chart
from demo.jobs import Job
from demo.studio import Studio
from demo.tabs.manage import ManagePanel
from demo.tabs.watcher import Watcher
from demo.visitor import Json, Visitor
from demo.wiring import Changes
from demo.wording import count, duration

_PREVIEW_PHOTO = SAMPLE_PHOTOS / "chateau_de_chenonceau.jpg"
_PREVIEW_SECONDS = 4
_WEIGHTS = [("Suit the painting", 0), ("Light", 3e9), ("Classic", 1e10), ("Strong", 5e10), ("Very strong", 2e11)]


class TrainTab:
    def __init__(self, studio: Studio) -> None:
        self._studio, limits = studio, studio.limits
        pictures = ",".join(PICTURE_SUFFIXES)
        widgets.heading("Give it a painting and two minutes, and it becomes a style you can use everywhere.", lead=True)
        with gr.Row(elem_classes="split"):
            with gr.Column(scale=2, min_width=300):
                widgets.heading("1. The painting, whose style is learned")
                self.painting = widgets.dropzone(
                    "train-painting", "Drop, paste or choose a painting", pictures, paste=True
                )
                widgets.heading("2. Ordinary photos to practise on")
                prompt = "Optional: without any, it uses the sample photos"
                self.photos = widgets.dropzone("train-photos", prompt, pictures, limits.files)
                self.folder = gr.Textbox(
                    label="Or a folder of photos", placeholder="~/Pictures", visible=not studio.hosted
                )
                with gr.Row():
                    self.name = gr.Textbox(label="Name", placeholder="The painting's", max_length=60, min_width=140)
                    self.minutes = gr.Number(USUAL_MINUTES, label="Minutes", step=0.5, min_width=90)
                with gr.Accordion("Stroke size, style weight and seed", open=False):
                    self.size = gr.Slider(
                        192, 896, USUAL_SIZE, step=32, label="Stroke size (the painting's short edge)", buttons=[]
                    )
                    self.weight = gr.Dropdown(_WEIGHTS, value=0, label="Style weight")
                    self.seed = gr.Number(0, label="Seed", precision=0)
                self.start = gr.Button("Learn this style", variant="primary")
            with gr.Column(scale=4, min_width=300):
                self.viewer = widgets.viewer("train-preview", "A preview appears here as it learns.")
                self.watcher = Watcher(studio, "train", self.show, "Stop and keep the best so far")
                self.chart = gr.HTML(elem_id="train-chart", js_on_load=None)
                self.manage = ManagePanel(studio)

    def wire(self, loaded: Any, pickers: list[gr.HTML]) -> None:
        self.manage.wire(pickers)
        wiring = self.watcher.wire([self.viewer, self.start, self.chart, *self.manage.pickers])
        shared = [self.photos, self.folder, self.minutes, self.seed]
        wiring.on([loaded], self.open)
        wiring.on(
            [self.start.click], self.learn, [self.painting, self.name, self.size, self.weight, *shared], name="train"
        )
        wiring.on([self.manage.further.click], self.train_further, [self.manage.style, *shared])

    def open(self, visitor: Visitor) -> Changes:
        return self.watcher.watch(visitor) | self.manage.refreshed(visitor)

    def learn(
        self, visitor: Visitor, painting: list[Json], name: str, size: int, weight: float, *shared: Any
    ) -> Changes:
        if not painting:
            raise ImpastoError("Choose a painting first: the picture whose style you want.")
        chosen_size = None if size == USUAL_SIZE else int(size)
        return self._begin(visitor, visitor.file(painting[0]), None, name, chosen_size, weight or None, *shared)

    def train_further(self, visitor: Visitor, style: str, *shared: Any) -> Changes:
        return self._begin(visitor, None, visitor.shelf.find(str(style)), "", None, None, *shared)

    def _begin(
        self,
        visitor: Visitor,
        painting: Path | None,
        start: Path | None,
        name: str | None,
        size: int | None,
        weight: float | None,
        uploads: list[Json],
        folder: str | None,
        minutes: float | None,
        seed: int | None,
    ) -> Changes:
        limits, name = self._studio.limits, (name or "").strip() or None
        recipe = Recipe("fast", USUAL_MINUTES if minutes is None else minutes, size, weight, seed or 0)
        if recipe.seconds > 60 * limits.training_minutes:
            raise ImpastoError(f"Training is limited to {limits.training_minutes:g} minutes here.")
        self.manage.check_room(visitor)
        if name:
            visitor.shelf.place_for(name)
        photos = [visitor.file(file) for file in uploads or []] or (
            self._studio.server_folder(folder) if folder and folder.strip() else SAMPLE_PHOTOS
        )

        def work(job: Job) -> Iterator[Progress]:
            training = core.style.Training(painting, photos, recipe, name=name, start=start, shelf=visitor.shelf)
            photo, due = read_pixels(_PREVIEW_PHOTO), 0.0

            def preview() -> None:
                job.shown = {"after": visitor.show(training.style()(photo))}

            for step in job.until_stopped(iter(training)):
                if time.monotonic() > due:
                    preview()
                    due = time.monotonic() + _PREVIEW_SECONDS
                yield step
            saved = training.save()
            preview()
            job.outcome = (
                f"Saved as \u201c{saved.stem}\u201d after {count(training.steps, 'step')}"
                f" in {duration(training.seconds)}"
                f" ({training.crops.summary()}). It is now in Stylize and Live."
            )

        return self.watcher.start(visitor, work, "Reading the painting and the photos")

    def show(self, visitor: Visitor, job: Job, running: bool) -> Changes:
        changes = {
            self.start: gr.update(interactive=not running),
            self.viewer: job.shown or {},
            self.chart: loss_chart(job.losses, "seconds"),
        }
        return changes if running else changes | self.manage.refreshed(visitor)
