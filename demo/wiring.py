"""How tabs attach handlers: each gets its visitor, and a failure becomes a sentence in the tab's note."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from core.errors import ImpastoError, explain
from demo.studio import Studio
from demo.widgets import said

Changes = dict[Any, Any]  # from a component to its new value


class Wiring:
    def __init__(self, studio: Studio, note: gr.HTML, outputs: Sequence[Any]) -> None:
        self._studio, self._note = studio, note
        self._outputs = list(dict.fromkeys([note, *outputs]))

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Changes],
        inputs: Sequence[Any] = (),
        *,
        heavy: bool = False,
        name: str | None = None,
        js: str | None = None,
        on_failure: Changes | None = None,
    ) -> None:
        """Heavy handlers wait their turn in the bounded queue; the rest answer at once."""

        def handle(request: gr.Request, *values: Any) -> Any:
            try:
                return handler(self._studio.visitor(dict(request.cookies)), *values) or gr.skip()
            except (ImpastoError, OSError) as error:
                return {**(on_failure or {}), self._note: said(explain(error), "error")}

        gr.on(
            triggers,
            handle,
            list(inputs),
            self._outputs,
            js=js,
            queue=heavy,
            concurrency_limit=2,
            concurrency_id="heavy" if heavy else None,
            trigger_mode="always_last",
            show_progress="hidden",
            api_name=name or f"{self._note.elem_id}-{handler.__name__}".replace("-", "_"),
            api_visibility="undocumented",
        )
