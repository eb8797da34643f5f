"""Downloads, through the Hugging Face cache. A cached file is used without asking the network."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import ImpastoError

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def cached(repository: str, filename: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, filename)
    return Path(found) if isinstance(found, str) else None


def fetch(repository: str, filename: str) -> Path:
    """The file's place in the cache. The hub's client shows progress, and keeps no cut-off file."""
    from huggingface_hub import hf_hub_download

    with _downloading(repository):
        return cached(repository, filename) or Path(hf_hub_download(repository, filename))


def fetch_range(repository: str, filename: str, start: int, end: int) -> bytes:
    from huggingface_hub import get_session, hf_hub_url

    with _downloading(repository):
        url, headers = hf_hub_url(repository, filename), {"Range": f"bytes={start}-{end - 1}"}
        content = get_session().get(url, headers=headers, follow_redirects=True, timeout=300).raise_for_status().content
        if len(content) != end - start:
            raise ConnectionError
        return content


def derived(name: str) -> Path:
    """A place for something computed from a download, which can always be computed again."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "impasto" / name


@contextmanager
def _downloading(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        local = isinstance(error, OSError) and error.strerror
        cause = local or "huggingface.co did not deliver it; it is needed only once, so go online and try again"
        raise ImpastoError(f"Can't download the model {repository}: {cause}.") from error
