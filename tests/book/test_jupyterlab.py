"""A chapter of the students' kit, run once in a real JupyterLab on loopback."""

import json
import os
import secrets
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

import rvmlib as rvm
from rvmlib import examples
from tests.book.test_explorers import convert_to_client, get_image, get_selected_index
from tests.firefox import wait_until

NOTEBOOK = "08-theorem-4.ipynb"
TALL_VIEWPORT = {"width": 1400, "height": 20_000}  # JupyterLab draws only what is in view
LAB_OPTIONS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
RUN_ALL = """async () => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  await kernel.requestExecute({ code: "pass" }).done;  // cells sent before this are dropped
  await jupyterapp.commands.execute("notebook:run-all-cells");
}"""


@pytest.fixture(scope="module")
def notebook_url(site, tmp_path_factory):
    root, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    zipfile.ZipFile(site / "downloads" / "notebooks.zip").extractall(root)
    names = "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR", "JUPYTER_RUNTIME_DIR"
    environment = os.environ | {name: str(root / name) for name in names} | {"JUPYTER_TOKEN": token}

    def read_server_info():
        return "".join(path.read_text() for path in root.glob("*_DIR/jpserver-*.json"))

    command = [sys.executable, "-m", "jupyterlab", *LAB_OPTIONS]
    with subprocess.Popen(command, cwd=root / "rvm-book", env=environment) as server:
        try:
            url = json.loads(wait_until(read_server_info, "JupyterLab to start"))["url"]
            yield f"{url}lab/tree/{NOTEBOOK}?token={token}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def executed_page(browser, notebook_url):
    with browser.new_page(viewport=TALL_VIEWPORT) as page:
        page.set_default_timeout(120_000)
        page.goto(notebook_url)
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.isReady")
        page.evaluate(RUN_ALL)
        yield page


@pytest.fixture
def tab(executed_page):
    executed_page.set_viewport_size(TALL_VIEWPORT)
    open_document = (
        "async path => { await jupyterapp.commands.execute('docmanager:open', { path }) }"
    )
    executed_page.evaluate(open_document, NOTEBOOK)
    return executed_page


def test_the_slider_and_the_choice_are_live(tab):
    frame = tab.locator(".jp-Notebook:visible rvm-frame").first
    expect(frame.locator(".readouts")).to_contain_text("risk gap", timeout=120_000)
    before = frame.locator(".readouts").inner_text(), get_image(frame)
    positions = json.loads(frame.get_attribute("data-frame"))["layers"][0]["positions"]
    tab.mouse.click(*convert_to_client(frame, positions[5]))
    assert get_selected_index(frame) == 5
    tab.keyboard.press("ArrowDown")  # JupyterLab must not intercept the key
    point = get_selected_index(frame)
    assert point != 5 and positions[point][1] > positions[5][1]
    tab.locator(".noUi-handle").first.press("ArrowRight")
    expect(tab.locator(".widget-readout").first).to_have_text("120")
    expect(frame.locator(".readouts")).not_to_have_text(
        before[0], timeout=30_000, use_inner_text=True
    )
    model, loo = examples.fitted(120)
    assert get_image(frame) != before[1] and get_selected_index(frame) == point
    expect(frame.locator(".point-readouts dd").first).to_have_text(
        rvm.fmt((model.margins - loo.margins)[point])
    )


def test_answers_stay_hidden_and_references_open(tab):
    notebook = tab.locator(".jp-Notebook:visible")
    exercises = notebook.locator(".jp-Cell:has(h2:text('Exercises')) ~ .jp-Cell")
    expect(notebook.locator(".jp-RenderedImage").first).to_be_visible(timeout=60_000)
    expect(exercises.locator("details pre").first).to_be_hidden()
    expect(exercises.locator(".jp-OutputArea-output")).to_have_count(0)
    exercises.locator("details:has(pre) summary").first.click()
    expect(exercises.locator("details pre").first).to_be_visible()

    tab.set_viewport_size({"width": 1400, "height": 900})
    notebook.get_by_role("link", name="Lemma 2").first.dispatch_event("click")  # cells still move
    lemma = notebook.locator("strong:text('Lemma 2 (the paper')")
    expect(lemma).to_be_in_viewport(timeout=60_000)
