"""Live: the webcam, painted. The frames go over a WebSocket, between web/live.js and demo/live.py."""

import gradio as gr

from demo import widgets
from demo.tabs.controls import StyleControls

_SEND_SETTINGS = """(style, second, share, strength, brush, keep_colors) =>
    impasto.setLive({style, second, share, strength, brush, keep_colors})"""


class LiveTab:
    def __init__(self) -> None:
        widgets.heading(
            "Start the camera, then switch styles as it runs. No frame is ever saved unless you ask.", lead=True
        )
        with gr.Row(elem_classes="split"):
            with gr.Column(scale=2, min_width=300):
                self.controls = StyleControls("live")
            with gr.Column(scale=4, min_width=300, elem_classes="result"):
                widgets.widget("live", "live", template=(widgets.WEB / "live.html").read_text(encoding="utf-8"))

    def wire(self, opened: object) -> None:
        gr.on([*self.controls.changes, opened], None, self.controls.inputs, js=_SEND_SETTINGS)
