"""The page's own components. They pass tokens, never paths, and set all text as text.

Each is a function of the same name in web/*.js.
"""

import json
from pathlib import Path
from typing import Any

import gradio as gr

from core.files import printable
from demo.jobs import Job
from demo.visitor import Json
from demo.wording import describe

WEB = Path(__file__).parent / "web"


def widget(
    kind: str, name: str, value: Any = None, props: Json | None = None, template: str = "<div></div>", **fixed: Any
) -> gr.HTML:
    """`props` can be updated later. What is `fixed` goes into the script, where no update can drop it."""
    start = f"impasto.{kind}(element.firstElementChild, props, trigger, watch, {json.dumps(fixed)})"
    return gr.HTML(
        value, html_template=template, js_on_load=start, apply_default_css=False, elem_id=name, **props or {}
    )


def note(name: str, text: str = "") -> gr.HTML:
    """A line of status, with a bar while something runs."""
    return widget("note", name, said(text))


def said(text: str, tone: str = "plain") -> Json:
    return {"text": printable(text), "tone": tone}


def job_note(job: Job, running: bool, outcome: str = "") -> Json:
    if not running:
        return said(job.error, "error") if job.error else said(outcome or job.outcome)
    step = job.latest
    return {**said(describe(step), "busy"), "share": step.done / step.total if step.total else None}


def dropzone(name: str, prompt: str, accept: str, most: int = 1, paste: bool = False) -> gr.HTML:
    """Its value is a list of references to files."""
    return widget("dropzone", name, [], prompt=prompt, accept=accept, most=most, paste=paste)


def picker(name: str, caption: str, value: str = "", optional: bool = False) -> gr.HTML:
    """Its value is a style's name."""
    return widget("picker", name, value, {"options": []}, caption=caption, optional=optional)


def gallery(name: str, actions: bool = True, items: list[Json] | None = None) -> gr.HTML:
    """Shows `items`. A click makes one its value, and fires `select`, `edit` (Stylize) or `apply` (Train)."""
    return widget("gallery", name, None, {"items": items or []}, actions=actions)


def viewer(name: str, empty: str) -> gr.HTML:
    """Shows `after`, over `before` if there is one, or `video`; and offers `downloads`."""
    return widget("viewer", name, {}, empty=empty)


def heading(text: str, lead: bool = False) -> gr.HTML:
    return gr.HTML(
        f'<p class="lead">{text}</p>' if lead else f'<h2 class="step">{text}</h2>',
        apply_default_css=False,
        js_on_load=None,
    )


def timer() -> gr.Timer:
    """Make it outside any tab: in one that is not on show, it would not tick."""
    return gr.Timer(0.8, active=False)
