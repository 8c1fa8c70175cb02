"""The built pages in a browser, opened from file:// with no kernel."""

import re
from functools import cache
from math import prod
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from fontTools.ttLib import TTFont

from bookcore.markup import render_mathml
from tests.book.test_explorers import PHONE, get_image, read_frames
from tests.paths import CHAPTERS, PAGES, ROOT, get_html_path, read_code_cells

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("site")]

FONT_CHARACTERS = TTFont(ROOT / "_static" / "fonts" / "book-math.woff").getBestCmap()
HEADER_HEIGHT = 56  # pixels at the top of a phone's screen that the site's own bar covers
GET_PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, math").forEach((node) => node.remove());
  return article.textContent;
}"""
read_page = cache(Path.read_text)


def convert_to_path(url):
    return Path(url2pathname(urlparse(url).path))


@pytest.fixture(scope="module", params=PAGES, ids=lambda path: path.stem)
def visit(request, browser):
    """Load a page on a phone. Yield its source's path, its tab, its requests and its errors."""
    requests, errors = set(), []
    with browser.new_page(**PHONE) as tab:
        tab.on("request", lambda request: requests.add(request.url))
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", lambda error: errors.append(error.message))
        tab.goto(get_html_path(request.param).as_uri())
        tab.evaluate("document.fonts.ready")
        yield request.param, tab, requests, errors


def test_every_control_changes_the_frame_in_view_of_a_phone(visit):
    page, tab, *_ = visit
    tab.set_viewport_size(PHONE["viewport"])
    sizes = [move_controls(explorer) for explorer in tab.locator(".explorer").all()]
    assert bool(sizes) == any("rvm.explore(" in code for code in read_code_cells(page))
    if page in CHAPTERS:
        assert any(n.get("sample size m", 0) >= 5 and n.get("kernel", 0) >= 4 for n in sizes)


def move_controls(explorer):
    """Set each control to its last and first option. Return each one's option count."""
    frames, controls = read_frames(explorer), explorer.locator("input, select").all()
    counts = [c.evaluate("c => c.options?.length ?? +c.max + 1") for c in controls]
    assert len(frames) == prod(counts)
    for control in controls:
        seen = set()
        for key in ("End", "Home"):
            control.press(key)
            frame = frames[",".join(c.input_value() for c in controls)]
            assert get_image(explorer) == frame["image"]
            shown = explorer.locator(".readouts dd").all_inner_texts()
            assert shown == [text for _, text in frame["readouts"]]
            seen.add(frame["image"])
            box, readout = explorer.bounding_box(), explorer.locator(".footer").bounding_box()
            assert readout["y"] + readout["height"] <= box["y"] + box["height"]
            assert box["height"] <= PHONE["viewport"]["height"] - HEADER_HEIGHT
            assert explorer.locator("image").first.bounding_box()["height"] >= 190
        assert len(seen) == 2
    return {c.get_attribute("aria-label"): n for c, n in zip(controls, counts, strict=True)}


def test_page_is_complete_small_and_self_contained(visit):
    _, tab, requests, errors = visit
    assert errors == []
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    files = {convert_to_path(url) for url in requests if url.startswith("file:")}
    assert sum(file.stat().st_size for file in files) <= 3_000_000

    characters = "".join(tab.locator("math").all_text_contents())
    assert {
        character
        for character in characters
        if ord(character) not in FONT_CHARACTERS and character.isprintable()
    } == set()
    assert (
        re.findall(
            r".{0,30}(?:\$|\\[a-z(\[]|\{eval\}|:::|np\.float).{0,30}", tab.evaluate(GET_PROSE)
        )
        == []
    )
    images = tab.locator("article img:not(.right-panel)")
    for alt in images.evaluate_all("images => images.map((image) => image.alt)"):
        assert len(alt) > 20 and "_images" not in alt
    for link in tab.eval_on_selector_all("a[href]", "links => links.map((link) => link.href)"):
        if link.startswith("file:"):
            target, anchor = convert_to_path(link), urlparse(link).fragment
            assert target.exists()
            assert not anchor or f'id="{anchor}"' in read_page(target)

    tab.set_viewport_size({"width": 375, "height": 700})
    tab.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=5000)


def test_leading_minus_of_a_continued_line_has_infix_spacing(tab):
    tab.set_content(
        render_mathml(r"\begin{aligned} a &= b - c \\ &\quad - d \end{aligned}", display=True)
    )
    gaps = tab.eval_on_selector_all(
        "mo:text('−')",
        """signs => signs.map((sign) => sign.nextSibling.getBoundingClientRect().left
                                         - sign.getBoundingClientRect().right)""",
    )
    assert gaps[1] == pytest.approx(gaps[0], abs=0.1) and gaps[0] > 2
