"""The external programs that tests and benchmarks need."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def require_condition(condition, reason):
    """Skip the test unless ``condition`` holds. In CI, fail it."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_program(*names):
    """Return the path of the first of ``names`` that is on PATH."""
    path = next(filter(None, map(shutil.which, names)), None)
    require_condition(path, f"{names[0]} is not on PATH")
    return path


@contextmanager
def launch_chromium():
    # The headless shell has no windows to set up, so it opens a page in half the time.
    executable = require_program("chromium-headless-shell", "chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
