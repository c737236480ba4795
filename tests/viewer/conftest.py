import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from firsthand.viewer.server import Viewer

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_viewer(browser):
    """Opens a viewer. The page must raise no error and reach no other address."""
    faults = []
    with ExitStack() as stack:

        def open_page(path, **options):
            viewer = stack.enter_context(Viewer(path, port=0, **options))
            context = stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 800}))

            def check_address(request):
                if not request.url.startswith((viewer.url, "blob:")):
                    faults.append(request.url)

            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("request", check_address)
            page.goto(viewer.url)
            return page

        yield open_page
    assert not faults
