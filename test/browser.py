"""Pages in a real browser, which must log no error and ask nothing of another host."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

FLAGS = (
    "--use-angle=swiftshader",  # WebGL with no GPU
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)


def _is_local(url):
    parts = urlsplit(url)
    return parts.scheme in ("file", "data", "blob") or parts.hostname in ("127.0.0.1", "localhost")


class Browser:
    """`faults` gathers the errors, dialogs and outside requests of every page that is opened."""

    def __init__(self, chromium):
        self._chromium = chromium
        self.faults = []

    def open(self, address, width=1366, height=768):
        """Return a Playwright page, a laptop's screen in size, that shows a URL or a file."""
        page = self._chromium.new_page(viewport={"width": width, "height": height})
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", self._dismiss)
        page.on("request", self._check)
        page.on("websocket", self._check)
        page.goto(address.as_uri() if isinstance(address, Path) else address)
        return page

    def _dismiss(self, dialog):
        self.faults.append(f"a dialog: {dialog.message}")
        dialog.dismiss()

    def _check(self, request):
        if not _is_local(request.url):
            self.faults.append(f"a request to {request.url}")


def headless_browser():
    """Yield a Browser, and then fail if it saw a fault."""
    playwright = pytest.importorskip("playwright.sync_api")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        pytest.skip("there is no Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=FLAGS)
        yield (browser := Browser(chromium))
        chromium.close()
    assert browser.faults == []
