"""Downloads, through the Hugging Face cache. A cached file is used without asking the network."""

import io
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.errors import ImpastoError
from core.progress import Progress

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


def downloading(repository: str, filename: str) -> Iterator[Progress]:
    """`fetch`, for callers that show progress themselves."""
    if cached(repository, filename):
        return
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    latest = [Progress(0, 0, "Downloading the model")]

    class Watcher(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

        def display(self, *args: Any, **options: Any) -> None:
            rate = (self.format_dict["rate"] or 0) / 1e6
            latest[0] = Progress(self.n / 1e6, (self.total or 0) / 1e6, "Downloading the model, in MB", rate)

    with ThreadPoolExecutor(1) as pool, _downloading(repository):
        download = pool.submit(hf_hub_download, repository, filename, tqdm_class=Watcher)
        while wait([download], timeout=0.5).not_done:
            yield latest[0]
        download.result()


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
