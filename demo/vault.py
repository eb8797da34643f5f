"""Everything that a page may fetch or name, under opaque tokens. No path ever travels to or from a browser."""

import hmac
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.errors import ImpastoError

_MOST_ITEMS = 50_000


@dataclass(frozen=True)
class Item:
    path: Path
    owner: str | None = None  # a visitor's id; None if it is for everyone
    downloadable: bool = False  # otherwise only a rendering is served, which carries no tags
    make: Callable[[], object] | None = None  # writes the file, when it is first asked for
    thumbnail: Callable[[], bytes | None] | None = None


class Vault:
    def __init__(self) -> None:
        self._secret, self._lock = secrets.token_bytes(32), threading.Lock()
        self._items: OrderedDict[str, Item] = OrderedDict()

    def put(self, item: Item, version: object = None) -> str:
        """The same file gets the same token until its `version` changes, so browsers can cache it."""
        token = hmac.digest(self._secret, ascii((item.path, item.owner, version)).encode(), "sha256").hex()[:32]
        with self._lock:
            self._items[token] = item
            self._items.move_to_end(token)
            if len(self._items) > _MOST_ITEMS:
                self._items.popitem(last=False)
        return token

    def get(self, token: object, visitor: str) -> Item:
        with self._lock:
            item = self._items.get(str(token))
            if item and item.owner in (None, visitor) and (item.make or item.path.exists()):
                self._items.move_to_end(str(token))
                return item
        raise ImpastoError("That file is no longer here; upload or pick it again.")
