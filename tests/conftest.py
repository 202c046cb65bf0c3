import os
import shutil
from pathlib import Path

import pytest

from tests import factories
from tests.processes import Installation, own_servers

ROOT = Path(__file__).resolve().parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not {"db", "transactional_db", "loquela"} & set(item.fixturenames) and not item.get_closest_marker(
            "django_db"
        ):
            item.add_marker("once")


def need(present, reason):
    """A newcomer's machine may lack things. CI's may not."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("LOQUELA_CORPORA") or ROOT.parent / "shared" / "data")
    need(folder.is_dir(), "the public corpora are not here: set LOQUELA_CORPORA (see docs/development.md)")
    return folder


@pytest.fixture
def study(db):
    return factories.study()


@pytest.fixture
def loquela(tmp_path):
    """A fresh installation, driven through real processes. It uses PostgreSQL and Redis if the tests do."""
    with own_servers() as environment:
        installation = Installation(tmp_path / "home", environment)
        yield installation
        installation.stop()


@pytest.fixture
def page(monkeypatch):
    """A page in headless Chromium. The test fails on any script error, refused resource or request to another host."""
    from playwright.sync_api import Locator, sync_playwright

    def click_and_load(locator, click=Locator.click, **options):  # or the next step could outrun the new page's scripts
        click(locator, **options)
        locator.page.wait_for_load_state()

    monkeypatch.setattr(Locator, "click", click_and_load)

    chromium = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    need(chromium, "Chromium is not on PATH: install it, or set CHROMIUM")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1", "blob:", "data:", "file:")) or faults.append(r.url),
        )
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def screenshot(page):
    """Draws all the page's charts. With LOQUELA_SCREENSHOTS set, it saves the page under .screenshots/."""

    def save(name, full_page=True):
        page.evaluate("window.dispatchEvent(new Event('beforeprint'))")
        page.wait_for_load_state("networkidle")
        if os.environ.get("LOQUELA_SCREENSHOTS"):
            page.screenshot(path=ROOT / ".screenshots" / f"{name}.png", full_page=full_page)

    return save
