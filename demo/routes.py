"""Files in and out: uploads, thumbnails and downloads."""

import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from core.errors import ImpastoError, explain
from core.images import NotAPicture, shrink, to_jpeg
from demo.limits import MEGABYTE
from demo.live import LiveServer
from demo.previews import still_of
from demo.studio import Studio
from demo.vault import Item

_STYLE_SUFFIXES = (".safetensors", ".pth", ".pt", ".model")
_CACHE = {"Cache-Control": "private, max-age=600"}


def routes(studio: Studio) -> list[BaseRoute]:
    def route(path: str, answer: Callable[[Studio, Request], Awaitable[Response]], method: str, failure: int) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await answer(studio, request)
            except (ImpastoError, OSError) as error:
                return PlainTextResponse(explain(error).encode(errors="replace"), failure)

        return Route(f"/impasto/{path}", endpoint, methods=[method])

    return [
        route("upload", _upload, "POST", 400),
        route("thumbnail/{token}", _thumbnail, "GET", 404),
        route("file/{token}", _file, "GET", 404),
        WebSocketRoute("/impasto/live", LiveServer(studio).serve),
    ]


async def _upload(studio: Studio, request: Request) -> Response:
    visitor, limits = studio.visitor(request.cookies), studio.limits
    path, received = visitor.new_path(request.query_params.get("name", ""), "uploads"), 0

    def check(size: int, more: int) -> None:
        if size > limits.upload_bytes:
            raise ImpastoError(f"{path.name} is over the limit of {limits.upload_bytes / MEGABYTE:,.0f} MB a file.")
        if visitor.uploaded_bytes + more > limits.stored_bytes:
            raise ImpastoError(f"Your uploads are at the limit of {limits.stored_bytes / MEGABYTE:,.0f} MB an hour.")

    try:
        check(announced := int(request.headers.get("content-length", 0)), announced)
        with path.open("wb") as file:
            async for chunk in request.stream():
                check(received + len(chunk), len(chunk))
                received += len(chunk)
                visitor.uploaded_bytes += len(chunk)
                file.write(chunk)
        # A picture is held to the limits whatever it is called.
        with suppress(*[NotAPicture] * (path.suffix.lower() in _STYLE_SUFFIXES)):
            await run_in_threadpool(limits.check_media, path)
    except BaseException as error:
        visitor.uploaded_bytes -= received
        shutil.rmtree(path.parent, ignore_errors=True)
        if not isinstance(error, ClientDisconnect):
            raise
    return JSONResponse(visitor.refer(path))


def _item(studio: Studio, request: Request) -> Item:
    return studio.vault.get(request.path_params["token"], studio.visitor(request.cookies).id)


async def _thumbnail(studio: Studio, request: Request) -> Response:
    item = _item(studio, request)

    def render() -> bytes:
        if stored := item.thumbnail and item.thumbnail():
            return stored
        with studio.decoding:
            return to_jpeg(shrink(still_of(item.path, 336).on_white(), 512), 82)

    return Response(await run_in_threadpool(render), media_type="image/jpeg", headers=_CACHE)


async def _file(studio: Studio, request: Request) -> Response:
    item = _item(studio, request)
    if not item.downloadable:
        raise ImpastoError("Only results can be downloaded.")

    def made() -> Path:
        if item.make and not item.path.exists():
            with studio.painting:
                item.make()
        return item.path

    return FileResponse(await run_in_threadpool(made), filename=item.path.name, headers=_CACHE)
