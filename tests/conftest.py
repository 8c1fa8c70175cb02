import gc

import pytest
from hypothesis import settings

from tests.paths import SITE
from tests.programs import launch_chromium, require_program

gc.set_threshold(50_000)  # a full collection scans every imported module
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=120)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items):
    for item in items:
        for name in {"browser", "site"} & set(item.fixturenames):
            item.add_marker(name)
    # The quick files come last, so that the workers finish together.
    items.sort(key=lambda item: item.path.parent.name == "unit")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("requires"):
        require_program(*marker.args)


@pytest.fixture(scope="session")
def site():
    assert (SITE / "index.html").exists(), "build the book first, with `make book`"
    return SITE


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser
