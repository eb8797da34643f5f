"""The part of the Train tab that downloads, renames, deletes and imports styles, and keeps every picker current."""

import gradio as gr

from core.errors import ImpastoError
from core.style.shelf import DEFAULT_STYLE
from demo import widgets
from demo.studio import Studio
from demo.visitor import Json, Visitor
from demo.widgets import said
from demo.wiring import Changes, Wiring


class ManagePanel:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        with gr.Accordion("Manage styles", open=False):
            self.style = widgets.picker("manage-styles", "Style", DEFAULT_STYLE)
            with gr.Row():
                self.download, self.further = gr.Button("Download"), gr.Button("Train further")
                self.delete = gr.Button("Delete", variant="stop")
            with gr.Row(elem_classes="bar"):
                self.new_name = gr.Textbox(
                    label="New name", placeholder="A new name", max_length=60, container=False, scale=3
                )
                self.rename = gr.Button("Rename")
            prompt = "Import a style (.safetensors) or a classic checkpoint (.pth)"
            self.imported = widgets.dropzone("import-style", prompt, ".safetensors,.pth,.pt,.model")
            self.note = widgets.note("manage-note")

    def wire(self, other_pickers: list[gr.HTML]) -> None:
        self.pickers = [self.style, *other_pickers]
        wiring = Wiring(self._studio, self.note, [self.imported, *self.pickers])
        wiring.on([self.rename.click, self.new_name.submit], self.rename_style, [self.new_name, *self.pickers])
        wiring.on(
            [self.delete.click], self.delete_style, self.pickers, js="(...names) => impasto.confirmDeletion(...names)"
        )
        wiring.on([self.imported.input], self.import_style, [self.imported])
        self.download.click(None, js="() => impasto.downloadChosen('manage-styles')")

    def rename_style(self, visitor: Visitor, title: str | None, *chosen: str) -> Changes:
        name = visitor.shelf.rename(str(chosen[0]), title or "")
        return self.refreshed(visitor, chosen, name) | {self.note: said(f"Renamed to \u201c{name}\u201d.")}

    def delete_style(self, visitor: Visitor, *chosen: str) -> Changes:
        if not chosen[0]:  # the question was answered with no
            return {}
        visitor.shelf.delete(chosen[0])
        return self.refreshed(visitor, chosen, DEFAULT_STYLE) | {self.note: said("Deleted.")}

    def import_style(self, visitor: Visitor, files: list[Json]) -> Changes:
        if not files:
            return {}
        self.check_room(visitor)
        name = visitor.shelf.add(visitor.file(files[0]))
        return self.refreshed(visitor) | {self.imported: [], self.note: said(f"Imported as \u201c{name}\u201d.")}

    def check_room(self, visitor: Visitor) -> None:
        if sum(option["own"] for option in visitor.style_options()) >= (most := self._studio.limits.styles):
            raise ImpastoError(f"You have the limit of {most:g} styles here; download one and delete it.")

    def refreshed(self, visitor: Visitor, chosen: tuple[str, ...] = (), successor: str = "") -> Changes:
        """Every picker with the present styles. Those that had the managed style `chosen` get its successor."""
        options = visitor.style_options()
        changes = {picker: gr.update(options=options) for picker in self.pickers}
        for picker, name in zip(self.pickers, chosen, strict=False):
            if name == chosen[0]:
                changes[picker]["value"] = successor
        return changes
