import os
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.harness import chromium, find_chromium, running_app, write_panning_clip

PHOTOS = ("sailboat", "tugboat", "dog", "two_white_dogs", "toucan", "polar_bear")
expect.set_options(timeout=60_000)


def require(program, found):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


@pytest.fixture(scope="session")
def nginx():
    return require("nginx", shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    require("Chromium", find_chromium())
    with chromium(write_panning_clip(tmp_path_factory.mktemp("camera") / "clip.y4m", 20)) as launched:
        yield launched


@pytest.fixture(scope="session")
def photos(tmp_path_factory, copy_samples):
    folder = copy_samples(tmp_path_factory.mktemp("photos"), *PHOTOS)
    (folder / "<img src=x onerror=alert(1)>.jpg").write_text("no picture")
    return folder


@pytest.fixture(scope="session")
def app(tmp_path_factory, photos):
    with running_app(tmp_path_factory.mktemp("home"), "--photos", str(photos)) as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. A script error, a stray dialog or an outside request fails the test."""
    contexts, problems = [], []

    def answer(dialog):
        problems.extend([dialog.message] * (dialog.type != "confirm"))
        dialog.accept()

    def open_page(url, tab=None, **options):
        contexts.append(browser.new_context(**{"permissions": ["camera"], **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", answer)
        page.on(
            "request",
            lambda request: problems.extend(
                [request.url] * ("//127.0.0.1" not in request.url and "://" in request.url[:8])
            ),
        )
        page.goto(url)
        expect(page.locator("#stylize-styles input").first).to_be_attached()
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
