"""Tests in a real Chromium. `nox -s site` runs them."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = (os.environ.get("OFFCUTS_BROWSER", ""), "chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, "install Chromium, or name a browser in OFFCUTS_BROWSER"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)
