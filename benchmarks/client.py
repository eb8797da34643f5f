"""A visitor without a browser: calls the app's routes as its page does."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from websockets.sync.client import ClientConnection, connect


class Client:
    def __init__(self, url: str, auth: tuple[str, str] | None = None) -> None:
        self.url, self.http = url, httpx.Client(base_url=url, auth=auth, timeout=300)
        self._session = secrets.token_hex(6)
        self._events = {event["api_name"]: event for event in self.http.get("config").json()["dependencies"]}

    def upload(self, name: str, content: bytes) -> httpx.Response:
        return self.http.post("impasto/upload", params={"name": name}, content=content)

    def call(self, name: str, *values: Any) -> list[Any]:
        """The handler's outputs; the first is its note."""
        event = self._events[name]
        body = {"data": values, "fn_index": event["id"], "session_hash": self._session}
        if not event["queue"]:
            return self.http.post("gradio_api/run/predict", json=body).raise_for_status().json()["data"]
        self.http.post("gradio_api/queue/join", json=body).raise_for_status()
        with self.http.stream("GET", "gradio_api/queue/data", params={"session_hash": self._session}) as answer:
            messages = (json.loads(line[5:]) for line in answer.iter_lines() if line.startswith("data:"))
            return next(message for message in messages if message["msg"] == "process_completed")["output"]["data"]

    def stylize(self, file: Any, style: str = "starry-night", brush: str = "medium") -> list[Any]:
        return self.call("stylize", [file], style, "", 0.5, 1, brush, False)

    def train(self, painting: Any, minutes: float, folder: str = "") -> list[Any]:
        return self.call("train", [painting], "", 448, 0, [], folder, minutes, 0)

    @contextmanager
    def live(self, **headers: str) -> Iterator[ClientConnection]:
        cookies = "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())
        with connect(
            f"ws{self.url[4:]}impasto/live", additional_headers={"Cookie": cookies, **headers}, compression=None
        ) as socket:
            yield socket
