"""The Live tab's WebSocket. Frames stay in memory, and only the newest one ever waits.

The page sends its settings as JSON, and each frame as a rising 4-byte number and either a JPEG, or
"I420" or "NV12", a 2-byte width and the planes. A frame is answered with its number, the milliseconds
of painting and of the server's time that it took up (float32 each) and a JPEG, or with its number alone
if a newer frame overtook it. Numbers are big-endian. `{"echo": x}` comes straight back, to measure the distance.
"""

import asyncio
import json
import struct
import threading
import time
from contextlib import suppress
from typing import Any, cast

import cv2
import numpy as np
from starlette.websockets import WebSocket, WebSocketDisconnect

from core.errors import ImpastoError
from core.images import Pixels, read_pixels, to_jpeg
from core.parallel import lanes
from core.style.controls import Controls
from core.style.shelf import DEFAULT_STYLE
from demo.studio import Studio
from demo.visitor import Visitor

_CAMERA_FORMATS = {b"I420": cv2.COLOR_YUV2RGB_I420, b"NV12": cv2.COLOR_YUV2RGB_NV12}
_LANES = 2
_IDLE_SECONDS = 60  # a stream that sends nothing gives its place up


def _read_frame(content: bytes, most_pixels: int) -> Pixels:
    if (conversion := _CAMERA_FORMATS.get(content[:4])) is None:
        return read_pixels(content, max_pixels=most_pixels)
    width, planes = int.from_bytes(content[4:6]), np.frombuffer(content[6:], np.uint8)
    if not width or width % 2 or planes.size % (3 * width) or not 0 < planes.size <= 1.5 * most_pixels:
        raise ImpastoError(f"The frame is damaged, or over the limit of {most_pixels / 1e6:g} megapixels.")
    return cast(Pixels, cv2.cvtColor(planes.reshape(-1, width), conversion))


class _Stream:
    def __init__(self, visitor: Visitor, most_pixels: int) -> None:
        self._visitor, self._most_pixels = visitor, most_pixels
        self.settings: dict[str, Any] = {"style": DEFAULT_STYLE}
        self._applied: dict[str, Any] | None = None
        self._lock, self._finished = threading.Lock(), b""
        self.waiting: bytes | None = None

    def paint(self, message: bytes) -> bytes:
        number = message[:4]
        with self._lock:
            if self.settings != self._applied:
                self._apply(self.settings)
            painter, controls, steady = self._painter, self._controls, self._steady
        started = time.perf_counter()
        frame = _read_frame(message[4:], self._most_pixels)
        frame = cast(Pixels, cv2.flip(frame, 1)) if self.settings.get("mirror") else frame
        decoded = time.perf_counter()
        draft = painter.draft(frame, controls)
        with self._lock:
            if number < self._finished:
                return number
            painted, self._finished = draft.finish(steady), number
        inference = time.perf_counter() - decoded
        jpeg = to_jpeg(painted, 80)
        return number + struct.pack(">ff", 1e3 * inference, 1e3 * (time.perf_counter() - started) / _LANES) + jpeg

    def _apply(self, settings: dict[str, Any]) -> None:
        from core.style import Steady

        try:
            share, strength = float(settings.get("share", 0.5)), float(settings.get("strength", 1))
        except (TypeError, ValueError):
            raise ImpastoError("The strength and the blend must be numbers.") from None
        self._painter = self._visitor.painter(settings.get("style"), settings.get("second"), share)
        self._controls = Controls(strength, settings.get("brush", "medium"), bool(settings.get("keep_colors")))
        self._steady = Steady() if settings.get("steady", True) else None
        self._applied = settings


class LiveServer:
    def __init__(self, studio: Studio) -> None:
        self._studio, self._streams = studio, 0
        self._lanes = lanes(_LANES)  # shared, so that streams take turns

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        self._streams += 1
        try:
            with suppress(WebSocketDisconnect, RuntimeError):  # the page may go at any moment
                try:
                    await self._run(socket)
                except ImpastoError as error:
                    await socket.send_json({"error": str(error)})
                await socket.close()
        finally:
            self._streams -= 1

    async def _run(self, socket: WebSocket) -> None:
        limits = self._studio.limits
        if self._streams > limits.live_streams:
            raise ImpastoError(f"This server paints at most {limits.live_streams} cameras at once; try again soon.")
        stream, arrived = _Stream(self._studio.visitor(socket.cookies), limits.live_pixels), asyncio.Event()
        await socket.send_json({"most_pixels": limits.live_pixels})

        async def listen() -> None:
            while (message := await asyncio.wait_for(socket.receive(), _IDLE_SECONDS))["type"] == "websocket.receive":
                if (frame := message.get("bytes")) is None:
                    if "echo" in (settings := dict(json.loads(message["text"]))):
                        await socket.send_json({"most_pixels": limits.live_pixels, "echo": settings["echo"]})
                    else:
                        stream.settings = settings
                    continue
                overtaken, stream.waiting = stream.waiting, frame
                arrived.set()
                if overtaken:
                    await socket.send_bytes(overtaken[:4])

        async def answer() -> None:
            while await arrived.wait():
                arrived.clear()
                frame, stream.waiting = stream.waiting, None
                if frame is not None:  # else the other lane has taken it
                    await socket.send_bytes(await asyncio.wrap_future(self._lanes.submit(stream.paint, frame)))

        tasks = [asyncio.create_task(work()) for work in (listen, *[answer] * _LANES)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except TimeoutError:
            raise ImpastoError("The camera sent nothing for a minute, so Live stopped.") from None
        except (ValueError, TypeError):
            raise ImpastoError("The settings are not a JSON object.") from None
        finally:
            for task in tasks:
                task.cancel()
