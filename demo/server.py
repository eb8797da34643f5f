"""Starts the web app, private unless it is plainly meant to be shared."""

import os
import shutil
import signal
import tempfile
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import ImpastoError

_SWEEP_SECONDS = 60


def serve(
    photos: Path | None = None,
    host: str | None = None,
    port: int | None = None,
    *,
    browser: bool = False,
    auth: str | None = None,
    share: bool = False,
    hosted: bool = False,
    root_path: str | None = None,
) -> None:
    auth = auth or os.environ.get("IMPASTO_AUTH")
    if auth is not None and not all(auth.partition(":")):
        raise ImpastoError("--auth takes USER:PASSWORD, with neither empty.")
    host = host or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    host = f"[{host}]" if ":" in host and host[0] != "[" else host
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    with _scratch() as scratch, suppress(KeyboardInterrupt):
        os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=str(scratch / "gradio"))
        from starlette.middleware import Middleware

        from demo import page
        from demo.guard import Guard, is_loopback
        from demo.routes import routes
        from demo.studio import Studio

        studio = Studio(scratch, photos, hosted or share or bool(os.environ.get("SPACE_ID")) or not is_loopback(host))
        blocks = page.build(studio)
        try:
            _, local_url, public_url = blocks.launch(
                server_name=host,
                server_port=port,
                share=share,
                root_path=root_path,
                app_kwargs={"routes": routes(studio), "middleware": [Middleware(Guard, studio.hosted, auth)]},
                ssr_mode=False,  # it would stand between the page and the WebSocket
                run_history=False,
                enable_monitoring=False,
                mcp_server=False,
                prevent_thread_lock=True,
                quiet=True,
                **page.looks(),
            )
        except OSError as error:
            where = f"Port {port}" if port else "Every port from 7860"
            raise ImpastoError(
                f"{where} is in use, or {host} is not this machine; choose another with --port."
            ) from error
        blocks.server.config.ws_per_message_deflate = False  # JPEG frames don't shrink, and trying takes milliseconds
        mode = "hosted mode" if studio.hosted else "private to this machine"
        print(f"Impasto is at {public_url or local_url} ({mode}). Ctrl-C stops it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(local_url,), daemon=True).start()
        try:
            _warm_up()
            while True:
                time.sleep(_SWEEP_SECONDS)
                studio.sweep()
        finally:
            for job in studio.jobs():
                job.stop()
            for job in studio.jobs():  # a training run saves what it has
                job.wait(10)
            blocks.close(verbose=False)


def _warm_up() -> None:
    """Loads torch while the page is being opened, so that the first picture does not wait for it."""
    import numpy as np

    from core.style import load_style
    from core.style.shelf import DEFAULT_STYLE

    load_style(DEFAULT_STYLE)(np.zeros((64, 64, 3), np.uint8))


@contextmanager
def _scratch() -> Iterator[Path]:
    """A private folder for uploads and results. One that a killed server left behind goes too."""
    for lock in Path(tempfile.gettempdir()).glob("impasto-app-*/lock"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix="impasto-app-", ignore_cleanup_errors=True) as name,
        FileLock(f"{name}/lock"),
    ):
        yield Path(name)
