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
from core.style.shelf import DEFAULT_STYLE
from demo import widgets
from demo.charts import loss_chart
from demo.jobs import Job
from demo.studio import Studio
from demo.visitor import Json, Visitor
from demo.widgets import job_note, said
from demo.wiring import Changes, Wiring
from demo.wording import count, duration

_JOB = "training"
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
                self.note = widgets.note("train-note")
                self.stop = gr.Button("Stop and keep the best so far", visible=False)
                self.chart = gr.HTML(elem_id="train-chart", js_on_load=None)
                with gr.Accordion("Manage styles", open=False):
                    self.managed = widgets.picker("manage-styles", "Style", DEFAULT_STYLE)
                    with gr.Row():
                        self.download, self.further = gr.Button("Download"), gr.Button("Train further")
                        self.delete = gr.Button("Delete", variant="stop")
                    with gr.Row(equal_height=True):
                        self.new_name = gr.Textbox(label="New name", max_length=60, scale=3)
                        self.rename = gr.Button("Rename")
                    prompt = "Import a style (.safetensors) or a classic checkpoint (.pth)"
                    self.imported = widgets.dropzone("import-style", prompt, ".safetensors,.pth,.pt,.model")
                    self.manage_note = widgets.note("manage-note")

    def wire(self, loaded: Any, pickers: list[gr.HTML]) -> None:
        self.timer = widgets.timer()
        self._pickers = [*pickers, self.managed]
        outputs = [self.viewer, self.stop, self.start, self.chart, self.timer, self.imported, *self._pickers]
        wiring, managing = (
            Wiring(self._studio, self.note, outputs),
            Wiring(self._studio, self.manage_note, [self.note, *outputs]),
        )
        shared = [self.photos, self.folder, self.minutes, self.seed]
        wiring.on([loaded], self.open)
        wiring.on(
            [self.start.click], self.learn, [self.painting, self.name, self.size, self.weight, *shared], name="train"
        )
        wiring.on([self.stop.click], self.halt)
        wiring.on([self.timer.tick], self.watch)
        managing.on([self.further.click], self.train_further, [self.managed, *shared])
        managing.on(
            [self.rename.click, self.new_name.submit], self.rename_style, [self.managed, self.new_name, *pickers]
        )
        managing.on([self.imported.input], self.import_style, [self.imported])
        self.download.click(None, js="() => impasto.downloadChosen('manage-styles')")
        managing.on(
            [self.delete.click],
            self.delete_style,
            [self.managed, *pickers],
            js="(...names) => impasto.confirmDeletion(...names)",
        )

    def open(self, visitor: Visitor) -> Changes:
        return self.watch(visitor) | self._refreshed(visitor)

    def learn(
        self, visitor: Visitor, painting: list[Json], name: str, size: int, weight: float, *shared: Any
    ) -> Changes:
        if not painting:
            raise ImpastoError("Choose a painting first: the picture whose style you want.")
        chosen_size = None if size == USUAL_SIZE else int(size)
        return self._begin(visitor, visitor.file(painting[0]), None, name, chosen_size, weight or None, *shared)

    def train_further(self, visitor: Visitor, style: str, *shared: Any) -> Changes:
        changes = self._begin(visitor, None, visitor.shelf.find(str(style)), "", None, None, *shared)
        return changes | {self.manage_note: said("The result is saved as a new style, beside this one.")}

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
        self._check_room(visitor)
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

        with self._studio.lock:
            if self._studio.running(_JOB) >= limits.trainings:
                raise ImpastoError("A style is being trained already, and there is room for one at a time.")
            visitor.jobs[_JOB] = Job(work, "Reading the painting and the photos")
        return self.watch(visitor)

    def halt(self, visitor: Visitor) -> Changes:
        visitor.stop(_JOB)
        return self.watch(visitor)

    def watch(self, visitor: Visitor) -> Changes:
        if not (job := visitor.jobs.get(_JOB)):
            return {self.timer: gr.Timer(active=False)}
        running = job.running
        changes = {
            self.timer: gr.Timer(active=running),
            self.stop: gr.update(visible=running),
            self.start: gr.update(interactive=not running),
            self.viewer: job.shown or {},
            self.chart: loss_chart(job.losses, "seconds"),
            self.note: job_note(job, running),
        }
        return changes if running else changes | self._refreshed(visitor)

    def rename_style(self, visitor: Visitor, style: str, title: str | None, *chosen: str) -> Changes:
        name = visitor.shelf.rename(str(style), title or "")
        return self._refreshed(visitor, style, name, chosen) | {
            self.manage_note: said(f"Renamed to \u201c{name}\u201d.")
        }

    def delete_style(self, visitor: Visitor, style: str, *chosen: str) -> Changes:
        if not style:
            return {}
        visitor.shelf.delete(style)
        return self._refreshed(visitor, style, DEFAULT_STYLE, chosen) | {self.manage_note: said("Deleted.")}

    def import_style(self, visitor: Visitor, files: list[Json]) -> Changes:
        if not files:
            return {}
        self._check_room(visitor)
        name = visitor.shelf.add(visitor.file(files[0]))
        return self._refreshed(visitor) | {
            self.imported: [],
            self.manage_note: said(f"Imported as \u201c{name}\u201d."),
        }

    def _check_room(self, visitor: Visitor) -> None:
        if sum(option["own"] for option in visitor.style_options()) >= (most := self._studio.limits.styles):
            raise ImpastoError(f"You have the limit of {most:g} styles here; download one and delete it.")

    def _refreshed(self, visitor: Visitor, old: str = "", new: str = "", chosen: tuple[str, ...] = ()) -> Changes:
        """Every picker with today's styles; those that had `old` chosen get `new`."""
        options = visitor.style_options()
        moved = {picker for picker, name in zip(self._pickers, (*chosen, old), strict=False) if old and name == old}
        return {p: gr.update(options=options) | ({"value": new} if p in moved else {}) for p in self._pickers}
