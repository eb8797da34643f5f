"""The command that opens the app."""

from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    photos: Annotated[Path | None, Option(metavar="DIR", help="The folder to search; else the last one used.")] = None,
    host: Annotated[str | None, Option(help="Anything but loopback turns hosted mode on.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="Else the first free one from 7860.")] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    auth: Annotated[str | None, Option(metavar="USER:PASSWORD", envvar="IMPASTO_AUTH", help="Ask for a login.")] = None,
    share: Annotated[bool, Option("--share", help="Get a public link through Gradio's relay; hosted mode.")] = False,
    hosted: Annotated[bool, Option("--hosted", help="Hosted mode on loopback, behind your own proxy.")] = False,
    root_path: Annotated[str | None, Option(help="The path prefix that the proxy serves the app under.")] = None,
) -> None:
    """Open the app."""
    from demo.server import serve

    serve(photos, host, port, browser=browser, auth=auth, share=share, hosted=hosted, root_path=root_path)
