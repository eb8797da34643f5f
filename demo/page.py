"""The page: its tabs, what they hand to each other, and its looks."""

from typing import Any

import gradio as gr

from demo import widgets
from demo.studio import Studio
from demo.tabs.library import LibraryTab
from demo.tabs.live import LiveTab
from demo.tabs.search import SearchTab
from demo.tabs.similar import SimilarTab
from demo.tabs.stylize import StylizeTab
from demo.tabs.train import TrainTab
from demo.visitor import Json, Visitor
from demo.wiring import Changes, Wiring

_SCRIPTS = ("base", "note", "dropzone", "picker", "gallery", "viewer", "pace", "live")


def build(studio: Studio) -> gr.Blocks:
    with gr.Blocks(title="Impasto", analytics_enabled=False, fill_width=True) as blocks:
        promise = (
            "Your uploads are yours alone, and gone within the hour."
            if studio.hosted
            else "Nothing leaves this machine."
        )
        gr.HTML(
            f"<header><h1>Impasto</h1><p>A studio for your own photos. {promise}</p></header>",
            js_on_load=None,
            apply_default_css=False,
        )
        with gr.Tabs() as tabs:
            with gr.Tab("Stylize", id="stylize", render_children=True):
                stylize = StylizeTab(studio)
            with gr.Tab("Live", id="live") as live_tab:
                live = LiveTab()
            with gr.Tab("Train", id="train", render_children=True):
                train = TrainTab(studio)
            with gr.Tab("Search", id="search") as search_tab:
                search = SearchTab(studio)
            with gr.Tab("Similar", id="similar", render_children=True) as similar_tab:
                similar = SimilarTab(studio)
            with gr.Tab("Library", id="library") as library_tab:
                library = LibraryTab(studio)

        def hand_over(event: Any, source: Any, tab: str, files: gr.HTML) -> None:
            def send(visitor: Visitor, photos: Json | list[Json]) -> Changes:
                return {files: photos if isinstance(photos, list) else [photos], tabs: gr.Tabs(selected=tab)}

            Wiring(studio, search.results.note, [files, tabs]).on([event], send, [source])

        for results in (search.results, similar.results):
            hand_over(results.gallery.select, results.gallery, "similar", similar.photo)
            hand_over(results.gallery.edit, results.gallery, "stylize", stylize.files)
            hand_over(results.gallery.apply, results.gallery, "train", train.painting)
            hand_over(results.to_training.click, results.shown, "train", train.photos)
        stylize.wire(blocks.load)
        live.wire(live_tab.select)
        train.wire(blocks.load, stylize.controls.pickers + live.controls.pickers)
        opened = [search_tab.select, similar_tab.select, library_tab.select]
        library.wire(opened, search.model, [search.progress, similar.progress])
        search.wire(library.revision.change)
        similar.wire(similar_tab.select, library.revision.change, stylize.first_photo)
    return blocks.queue(max_size=studio.limits.queue)


def looks() -> dict[str, Any]:
    """Options of `launch`. The fonts are the system's, since a web font would be an outside connection."""
    theme = gr.themes.Base(
        primary_hue="orange",
        secondary_hue="orange",
        neutral_hue="stone",
        radius_size="md",
        font=[gr.themes.Font(name) for name in ("system-ui", "sans-serif")],
        font_mono=[gr.themes.Font(name) for name in ("ui-monospace", "monospace")],
    ).set(
        body_background_fill="#faf8f4",
        body_background_fill_dark="#171412",
        body_text_color_subdued="*neutral_500",
        body_text_color_subdued_dark="*neutral_400",
        button_primary_background_fill="*primary_700",
        button_primary_background_fill_hover="*primary_800",
        button_primary_background_fill_dark="*primary_700",
        button_large_text_size="*text_md",
    )
    script = "\n".join((widgets.WEB / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    return {
        "theme": theme,
        "head": f"<script>{script}</script><style>{(widgets.WEB / 'style.css').read_text(encoding='utf-8')}</style>",
        "favicon_path": widgets.WEB / "icon.svg",
        "footer_links": [],
        "pwa": False,
    }
