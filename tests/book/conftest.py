import zipfile

import pytest


@pytest.fixture
def tab(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    yield page
    page.close()


@pytest.fixture
def kit(site, tmp_path):
    """The students' download, unpacked."""
    zipfile.ZipFile(site / "downloads" / "notebooks.zip").extractall(tmp_path)
    return tmp_path / "rvm-book"
