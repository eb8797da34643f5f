"""Stylize: paint a photo, many photos, or a video."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

import core.style
from core.errors import ImpastoError
from core.folders import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_video
from core.images import Picture, read_header, shrink
from core.paths import SAMPLE_PHOTOS
from core.progress import Progress
from core.style.controls import Controls
from core.style.naming import output_name
from demo import widgets
from demo.jobs import Job
from demo.previews import still_of
from demo.studio import Studio
from demo.tabs.controls import StyleControls
from demo.tabs.watcher import Watcher
from demo.vault import Item
from demo.visitor import Json, Visitor
from demo.widgets import said
from demo.wiring import Changes
from demo.wording import duration

SAMPLES = ("chateau_de_chenonceau", "astronaut", "taj_mahal", "horses", "city_highway", "dog")
_PREVIEW_SHORT_EDGE, _SHOWN_EDGE, _SHEET_EDGE = 1100, 2048, 512


class StylizeTab:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        samples = [
            {"token": studio.vault.put(Item(SAMPLE_PHOTOS / f"{name}.jpg")), "name": f"{name}.jpg"} for name in SAMPLES
        ]
        self.first_photo = samples[0]
        widgets.heading("Pick a photo and a style, then drag the line to compare.", lead=True)
        with gr.Row(elem_classes="split"):
            with gr.Column(scale=2, min_width=300):
                accept = ",".join(PICTURE_SUFFIXES + VIDEO_SUFFIXES)
                prompt = "Drop, paste or choose photos or a video"
                self.files = widgets.dropzone("stylize-files", prompt, accept, studio.limits.files, paste=True)
                self.samples = widgets.gallery("stylize-samples", actions=False, items=samples)
                self.controls = StyleControls("stylize")
                self.every_style = gr.Button("Show in every style")
            with gr.Column(scale=4, min_width=300, elem_classes="result"):
                self.viewer = widgets.viewer("stylize-result", "The painted photo appears here.")
                self.watcher = Watcher(studio, "stylize", self.show)
                self.note = self.watcher.note
                self.paint_all = gr.Button("Paint all", variant="primary", visible=False)
                self.sheet = widgets.gallery("stylize-sheet", actions=False)

    def wire(self, loaded: Any) -> None:
        wiring = self.watcher.wire([self.viewer, self.paint_all, self.sheet, self.files, self.controls.style])
        inputs = [self.files, *self.controls.inputs]
        wiring.on([loaded], self.open)
        wiring.on([self.samples.select], self.choose_sample, [self.samples])
        wiring.on([self.sheet.select], self.choose_style, [self.sheet])
        wiring.on([self.files.change], self.clear_sheet)
        changes = [self.files.change, *self.controls.changes]
        gr.on(changes, None, js="() => impasto.busy('stylize-result')")
        wiring.on(changes, self.preview, inputs, heavy=True, name="stylize", on_failure={self.viewer: {}})
        wiring.on([self.every_style.click], self.show_every_style, inputs, heavy=True)
        wiring.on([self.paint_all.click], self.start, inputs)

    def open(self, visitor: Visitor) -> Changes:
        return self.watcher.watch(visitor) if self.watcher.running(visitor) else {self.files: [self.first_photo]}

    def choose_sample(self, visitor: Visitor, chosen: Json) -> Changes:
        return {self.files: [chosen]}

    def clear_sheet(self, visitor: Visitor) -> Changes:
        return {self.sheet: gr.update(items=[])}

    def choose_style(self, visitor: Visitor, chosen: Json) -> Changes:
        return {self.controls.style: chosen.get("style")}

    def preview(
        self, visitor: Visitor, files: list[Json], style: str, second: str, share: float, *rest: Any
    ) -> Changes:
        if not files:
            return {self.viewer: {}, self.note: said(""), self.paint_all: gr.update(visible=False)}
        from core.style.media import paint_picture

        source, painter, controls = visitor.file(files[0]), visitor.painter(style, second, share), Controls(*rest)
        with self._studio.painting:
            photo = still_of(source, max(_PREVIEW_SHORT_EDGE, min(self._working_size(source, controls))))
            started = time.perf_counter()
            painted = paint_picture(painter, photo, controls)
            took = time.perf_counter() - started
            pictures = (visitor.show(shrink(picture.on_white(), _SHOWN_EDGE)) for picture in (photo, painted))
            shown = dict(zip(("before", "after"), pictures, strict=True))
        moving = is_video(source) or read_header(source).frames > 1
        downloads = []
        for label, suffix in () if moving else self._formats(photo):
            path = visitor.new_path(f"{source.stem}-{style}{suffix}")
            make = partial(core.style.stylize_file, painter, source, path, controls)
            downloads.append({**visitor.refer(path, True, make), "label": label})
        width, height = controls.working_size(*photo.pixels.shape[1::-1])
        more = f"Paint all {len(files)} into a zip" if len(files) > 1 else "Paint every frame" if moving else ""
        status = f"Painted in {duration(took)} at {width} \u00d7 {height}." + (" This is a preview." if more else "")
        return {
            self.viewer: {**shown, "downloads": downloads},
            self.note: said(status),
            self.paint_all: gr.update(value=more, visible=bool(more)),
        }

    def show_every_style(
        self, visitor: Visitor, files: list[Json], _style: str, _second: str, _share: float, *rest: Any
    ) -> Changes:
        if not files:
            raise ImpastoError("Choose a photo first.")
        with self._studio.painting:
            photo = shrink(still_of(visitor.file(files[0]), _SHEET_EDGE).on_white(), _SHEET_EDGE)
            items = [
                {**visitor.show(visitor.painter(o["name"])(photo, *rest)), "caption": o["title"], "style": o["name"]}
                for o in visitor.style_options()
            ]
        return {self.sheet: gr.update(items=items), self.note: said("Click a style to see it large.")}

    def start(self, visitor: Visitor, files: list[Json], style: str, second: str, share: float, *rest: Any) -> Changes:
        if not 0 < len(files) <= self._studio.limits.files:
            raise ImpastoError(f"Choose from 1 to {self._studio.limits.files} files.")
        sources, controls = [visitor.file(file) for file in files], Controls(*rest)
        painter = visitor.painter(style, second, share)
        for source in sources:
            self._working_size(source, controls)

        def work(job: Job) -> Iterator[Progress]:
            if len(sources) == 1:
                output = visitor.new_path(output_name(f"{sources[0].stem}-{style}{sources[0].suffix}"), "finished")
                yield from job.until_stopped(core.style.painting_file(painter, sources[0], output, controls))
            else:
                from core.style.batch import painting_into_zip

                output = visitor.new_path(f"impasto-{style}.zip", "finished")
                yield from job.until_stopped(painting_into_zip(painter, sources, output, controls))
            job.outcome = "\n".join(["Finished." if output.exists() else "Stopped.", *(s.reason for s in job.skipped)])
            if output.exists():
                file = visitor.refer(output, download=True)
                kind = {} if len(sources) > 1 else {"video" if is_video(output) else "after": file}
                job.shown = {**kind, "downloads": [{**file, "label": f"Download {output.suffix[1:].upper()}"}]}

        return self.watcher.start(visitor, work, "Painting", self._studio.limits.batches)

    def show(self, visitor: Visitor, job: Job, running: bool) -> Changes:
        return {self.viewer: job.shown} if job.shown else {}

    def _working_size(self, source: Path, controls: Controls) -> tuple[int, int]:
        if is_video(source):
            return 0, 0
        limits = self._studio.limits
        header = read_header(source, limits.pixels)
        width, height = controls.working_size(header.width, header.height)
        if width * height > limits.working_pixels:
            raise ImpastoError(
                f"This brush is over the limit here, {limits.working_pixels / 1e6:g} megapixels of strokes."
            )
        return width, height

    @staticmethod
    def _formats(photo: Picture) -> list[tuple[str, str]]:
        formats = [("Download JPEG", ".jpg"), ("Download PNG", ".png")]
        return formats if photo.alpha is None else formats[::-1]
