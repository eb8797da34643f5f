"""The artist's controls, the same in Stylize and Live."""

import gradio as gr

from core.style.controls import BRUSHES
from core.style.shelf import DEFAULT_STYLE
from demo import widgets


class StyleControls:
    def __init__(self, tab: str) -> None:
        self.style = widgets.picker(f"{tab}-styles", "Style", DEFAULT_STYLE)
        with gr.Accordion("Strength, brush, colours and blend", open=False):
            self.strength = gr.Slider(0, 1, 1, step=0.05, label="Strength", buttons=[])
            self.brush = gr.Radio([(name.capitalize(), name) for name in BRUSHES], value="medium", label="Brush")
            self.keep_colors = gr.Checkbox(label="Keep the photo's colours")
            self.second = widgets.picker(f"{tab}-blend", "Blend with", optional=True)
            self.share = gr.Slider(0, 1, 0.5, step=0.05, label="Share of the second style", buttons=[])
        self.inputs = [self.style, self.second, self.share, self.strength, self.brush, self.keep_colors]
        self.changes = [component.change for component in self.inputs]  # type: ignore[attr-defined]
        self.pickers = [self.style, self.second]
