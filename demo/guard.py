"""Checks every request and WebSocket before any route sees it."""

import base64
import hmac
import ipaddress
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from demo.studio import VISITOR_COOKIE

_LOGIN_COOKIE = "impasto_login"
_LARGEST_EVENT = 1_000_000  # bytes; events carry tokens and settings, never files
# Impasto has its own routes for files, so Gradio's, which know nothing of owners, stay shut.
_UNUSED_ROUTES = re.compile(r"/gradio_api/(upload|file|proxy|stream|process_recording|deep_link|vibe|undo-vibe)")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, hosted: bool, auth: str | None) -> None:
        self._app, self._hosted = app, hosted
        self._login = auth and b"Basic " + base64.b64encode(auth.encode())
        self._pass = secrets.token_hex(16)  # some browsers send no password with a WebSocket, but all send cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        try:
            refusal = self._refusal(connection)
        except ValueError:
            refusal = PlainTextResponse("The request's headers are malformed.", 400)
        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        if refusal:
            return await refusal(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._mark(connection, MutableHeaders(scope=message))
            await send(message)

        await self._app(scope, receive, send_marked)

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        headers, path = connection.headers, connection.scope["path"]
        host = headers.get("host", "")
        if not self._hosted and not is_loopback(urlsplit(f"//{host}").hostname or ""):
            return PlainTextResponse("Impasto is private to this machine; open it at 127.0.0.1.", 403)
        ours = {host, *(headers.get("x-forwarded-host", "").replace(" ", "").split(",") if self._hosted else ())} - {""}
        foreign = "origin" in headers and urlsplit(headers["origin"]).netloc not in ours
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (embedded and not self._hosted and headers.get("sec-fetch-dest") != "document"):
            return PlainTextResponse("Other sites can't use Impasto.", 403)
        # Gradio calls this one itself, without a password, to start its queue.
        if self._login and path != "/gradio_api/startup-events" and not self._logged_in(connection):
            return PlainTextResponse("Log in to use Impasto.", 401, {"WWW-Authenticate": 'Basic realm="Impasto"'})
        if _UNUSED_ROUTES.search(path):
            return PlainTextResponse("Not found.", 404)
        unbounded = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _LARGEST_EVENT
        if unbounded and not path.endswith("/impasto/upload"):
            return PlainTextResponse("The request is too large.", 413)
        return None

    def _logged_in(self, connection: HTTPConnection) -> bool:
        password, cookie = connection.headers.get("authorization", ""), connection.cookies.get(_LOGIN_COOKIE, "")
        return hmac.compare_digest(password.encode(), self._login or b"") or hmac.compare_digest(
            cookie.encode(), self._pass.encode()
        )

    def _mark(self, connection: HTTPConnection, headers: MutableHeaders) -> None:
        headers["X-Content-Type-Options"] = "nosniff"
        secure = "https" in connection.headers.get("x-forwarded-proto", connection.scope["scheme"])
        # A Space shows the app in a frame, where only a partitioned cookie gets through.
        flags = "Path=/; HttpOnly; " + ("Secure; SameSite=None; Partitioned" if secure else "SameSite=Lax")
        page = headers.get("content-type", "").startswith("text/html") or connection.scope["path"].endswith("/config")
        if page and self._hosted and VISITOR_COOKIE not in connection.cookies:
            headers.append("Set-Cookie", f"{VISITOR_COOKIE}={secrets.token_hex(16)}; {flags}")
        if page and self._login and self._logged_in(connection):
            headers.append("Set-Cookie", f"{_LOGIN_COOKIE}={self._pass}; {flags}")
