"""Explorers as a reader uses them: in a minimal page, in the built book, and live in JupyterLab."""

import json
import zlib
from base64 import b64decode

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.sparse.csgraph import connected_components

import rvmlib as rvm
from rvmlib import examples, plot
from rvmlib.explorer import static
from rvmlib.explorer.spec import Explorer
from tests.paths import ROOT, get_html_path

PAGES_WITH_SELECTION = ["welcome", "01-risks", "02-stability", "08-theorem-4", "12-relearning"]
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True}


def get_image(explorer):
    return explorer.locator("image").first.get_attribute("href")


def get_selected_index(explorer):
    return int(explorer.locator(".panels").get_attribute("aria-valuenow"))


def convert_to_client(explorer, position, layer=0):
    """Return the client coordinates of a position in the SVG overlay."""
    return (
        explorer.locator("circle")
        .nth(layer)
        .evaluate(
            """(ring, position) => {
          const { x, y } = new DOMPoint(...position).matrixTransform(ring.getScreenCTM());
          return [x, y];
        }""",
            position,
        )
    )


def fit_left_out(m):
    model, frozen = examples.fitted(m)
    return frozen, rvm.leave_one_out(model, relearn=True)


def draw(m=30):
    frozen, relearned = fit_left_out(m)
    figure, (plane, margins) = plot.panels(2)
    plot.sample(plane, frozen.model.X, frozen.model.y)
    plot.choose_point(plane, frozen)
    plot.choose_point(plane, relearned, "relearned")
    margins.plot(frozen.model.margins, frozen.margins, "o")
    plot.follow_point(margins, frozen.model.margins, frozen.margins)
    return figure, {"m": m, "label": frozen.model.y}


@pytest.fixture(scope="module")
def minimal_html():
    """A page with the same explorer twice."""
    html = static.render_html(Explorer.from_options(draw, {"m": [15, 30]}, {}))
    script, style = ((ROOT / f"_static/explorer.{suffix}").read_text() for suffix in ("js", "css"))
    return f"<!doctype html><style>{style}</style><script>{script}</script>{html}{html}"


def load_page(tab, html):
    tab.set_content(html)
    expect(tab.locator(".explorer[aria-busy]")).to_have_count(0, timeout=30_000)


def locate_training_points(explorer, panel=0):
    """Return the client coordinates at which Matplotlib drew each point of the minimal page."""
    frame = Explorer.from_options(draw, {}, {}).draw_frame([])
    ax, loo = frame.figure.axes[panel], examples.fitted(30)[1]
    data = [loo.model.X, np.column_stack([loo.model.margins, loo.margins])][panel]
    ax.autoscale_view()
    fractions = (ax.transData + frame.figure.transFigure.inverted()).transform(data)
    box = explorer.locator("image").nth(panel).bounding_box()
    return [box["x"], box["y"] + box["height"]] + fractions * [box["width"], -box["height"]]


SAMPLE_PATH = """path => Array.from({ length: 41 }, (_, k) => {
  const { x, y } = path.getPointAtLength((k / 40) * path.getTotalLength());
  const point = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
  return [point.x, point.y];
})"""

# For each point, the points that the right, up, left and down arrows select from it.
PRESS_ARROWS = """(frame, count) => Array.from({ length: count }, (_, index) =>
  ["ArrowRight", "ArrowUp", "ArrowLeft", "ArrowDown"].map((key) => {
    frame.selectPoint(index);
    frame.panels.dispatchEvent(new KeyboardEvent("keydown", { key }));
    return Number(frame.panels.ariaValueNow);
  }))"""


def test_pointing_shows_each_points_own_boundaries_and_numbers(tab, minimal_html):
    load_page(tab, minimal_html)
    explorer, (frozen, relearned) = tab.locator(".explorer").first, fit_left_out(30)
    model, points = frozen.model, locate_training_points(explorer)
    to_plane = np.linalg.lstsq(np.c_[points, np.ones(30)], model.X, rcond=None)[0]
    offsets = [[dx, dy] for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    for i, point in enumerate(points):
        tab.mouse.move(*point)
        expected = []
        for k, loo in enumerate((frozen, relearned)):
            scores = loo.decision_function(model.X, i)
            moves = scores - model.scores
            expected += [-model.y[i] * moves[i], abs(moves).max()]
            near = (
                np.array(explorer.locator("path").nth(k).evaluate(SAMPLE_PATH))[:, None] + offsets
            )
            plane = np.c_[near.reshape(-1, 2), np.ones(41 * 9)] @ to_plane
            f = loo.decision_function(plane, i).reshape(41, 9)
            assert (f.min(axis=1) * f.max(axis=1) < 0).all(), "the score is 0 within a pixel"
        shown = explorer.locator(".point-readouts dd").all_inner_texts()
        assert shown == [rvm.fmt(value) for value in (*expected, model.y[i])]
    tab.mouse.move(0, 0)
    assert get_selected_index(explorer) == examples.influential(frozen)


def test_a_click_keeps_the_point_while_a_slider_moves(tab, minimal_html):
    load_page(tab, minimal_html)
    explorer, other = tab.locator(".explorer").all()
    before = get_image(other), get_selected_index(other)
    tab.mouse.click(*locate_training_points(explorer, panel=1)[7])
    explorer.get_by_label("sample size m").click(position={"x": 1, "y": 10})
    assert (
        explorer.locator(".readouts dd").all_inner_texts() == ["15"]
        and get_selected_index(explorer) == 7
    )
    assert (get_image(other), get_selected_index(other)) == before and before[1] != 7


def test_an_arrow_selects_the_nearest_point_in_its_direction(tab, minimal_html):
    load_page(tab, minimal_html)
    explorer, other = tab.locator(".explorer").all()
    positions = read_frames(explorer)["1"]["layers"][0]["positions"]
    points = np.array(positions) @ [1, -1j]
    for index, targets in enumerate(explorer.locator("rvm-frame").evaluate(PRESS_ARROWS, 30)):
        for target, direction in zip(targets, (1, 1j, -1, -1j), strict=True):
            offsets = (points - points[index]) / direction
            in_cone = np.flatnonzero((abs(np.angle(offsets)) <= np.pi / 4) & (offsets != 0))
            assert target == min(in_cone, key=lambda k: abs(offsets[k]), default=index)
    explorer.get_by_label("sample size m").press("Tab")
    tab.keyboard.press("ArrowLeft")  # from the target of the last down arrow
    assert points[get_selected_index(explorer)].real < points[targets[-1]].real
    tab.keyboard.press("Tab")  # the image is one tab stop
    expect(other.get_by_label("sample size m")).to_be_focused()


def test_the_arrows_reach_every_point_even_if_some_coincide(tab):
    X, y = rvm.datasets.mixture(240, 0)
    X[[5, 50, 100]] = X[7]
    loo = rvm.leave_one_out(rvm.fit(X, y, rvm.Linear(), lam=0.1))

    def draw_duplicates():
        figure, ax = plot.panels()
        plot.sample(ax, X, y)
        plot.choose_point(ax, loo)
        return figure, {}

    tab.set_content(static.render_html(Explorer.from_options(draw_duplicates, {}, {})))
    adjacency = np.eye(240)[tab.locator("rvm-frame").evaluate(PRESS_ARROWS, 240)].sum(axis=1)
    assert connected_components(adjacency, connection="strong")[0] == 1


def test_pointing_works_under_a_css_transform_without_get_screen_ctm(tab, minimal_html):
    load_page(tab, minimal_html)
    tab.add_style_tag(content="body { transform: scale(0.6); } .panels { height: 200px; }")
    tab.evaluate("delete SVGGraphicsElement.prototype.getScreenCTM")
    explorer = tab.locator(".explorer").first
    for panel, index in ((0, 3), (0, 11), (1, 7)):
        tab.mouse.move(*locate_training_points(explorer, panel)[index])
        assert get_selected_index(explorer) == index


def test_a_tap_picks_a_point_in_either_stacked_panel(browser, minimal_html):
    with browser.new_context(**PHONE) as phone:
        tab = phone.new_page()
        load_page(tab, minimal_html)
        explorer = tab.locator(".explorer").first
        top, bottom = (panel.bounding_box() for panel in explorer.locator(".panels > svg").all())
        assert top["y"] + top["height"] <= bottom["y"] + 1
        for panel, i in ((0, 3), (1, 7)):
            tab.touchscreen.tap(*locate_training_points(explorer, panel)[i])
            assert get_selected_index(explorer) == i


def read_frames(explorer):
    expect(explorer).not_to_have_attribute("aria-busy", "true", timeout=30_000)
    return json.loads(zlib.decompress(b64decode(explorer.locator("script[type]").text_content())))


@pytest.mark.parametrize("name", PAGES_WITH_SELECTION)
def test_the_reader_chooses_the_point_in_the_book(tab, site, name):
    tab.goto(get_html_path(ROOT / "chapters" / f"{name}.md").as_uri())
    explorer = tab.locator(".explorer:has(circle)").first
    frames = read_frames(explorer)
    assert all(frame["layers"] for frame in frames.values())
    controls = explorer.locator("input, select").all()
    for control in controls:
        control.press("End")
    explorer.evaluate("box => box.scrollIntoView({ block: 'center', behavior: 'instant' })")
    frame = frames[",".join(control.input_value() for control in controls)]
    for i in (2, 9):
        tab.mouse.move(*convert_to_client(explorer, frame["layers"][0]["positions"][i]))
        assert explorer.locator("path").first.get_attribute("d") == frame["layers"][0]["curves"][i]
        assert explorer.locator(".point-readouts dd").all_inner_texts() == [
            v[i] for _, v in frame["pointReadouts"]
        ]
