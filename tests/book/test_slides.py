"""The decks, driven by a lecturer's key presses in an offline browser."""

import re

import pytest
from playwright.sync_api import expect

from bookcore.numbering import collect_targets
from slides.__main__ import DECKS
from slides.book import Book
from slides.deck import DeckParser
from tests.paths import CHAPTERS, ROOT

LECTURES = [path for path in DECKS if path.stem.startswith("lecture-")]
EACH_DECK = pytest.mark.parametrize("lecture", DECKS, ids=lambda path: path.stem)

# The text of each clipped element of a proof's last visible step, or of a slide with no proof.
FIND_CLIPPED = """() => {
  const content = Reveal.getCurrentSlide().querySelector(".content");
  const bounds = content.getBoundingClientRect();
  const canScroll = content.querySelector(".step");
  const steps = [...content.querySelectorAll(":scope > :not(.fragment:not(.visible))")];
  const parts = (canScroll ? steps.slice(-1) : steps)
    .flatMap((step) => [step, ...step.querySelectorAll("math, rvm-frame")]);
  const isClipped = (part) => {
    const { top, bottom, right } = part.getBoundingClientRect();
    return Math.max(bounds.top - top, bottom - bounds.bottom, right - bounds.right) > 2;
  };
  const broken = [...content.querySelectorAll("img")].filter((image) => !image.naturalWidth);
  return [...parts.filter(isClipped), ...broken].map((part) => part.textContent.slice(0, 60));
}"""
# One script presses Space for the whole deck, so that the browser paints no step in between.
FIND_CLIPPED_AT_EACH_STEP = f"""() =>
  [...document.querySelectorAll(".slides > section, .fragment")].slice(1).flatMap(() => {{
    const space = {{ key: " ", keyCode: 32, bubbles: true }};
    document.body.dispatchEvent(new KeyboardEvent("keydown", space));
    return ({FIND_CLIPPED})().map((text) => [Reveal.getIndices().h, text]);
  }})"""


@pytest.fixture
def open_deck(browser, site):
    """Return a function that opens a deck's file. A failed request or a script error fails."""
    errors = []
    screen = {"width": 1280, "height": 720}
    with browser.new_context(viewport=screen, offline=True, reduced_motion="reduce") as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error.message))
        tab.on("requestfailed", lambda request: errors.append(request.url))

        def open_page(lecture):
            tab.goto((site / "slides" / f"{lecture.stem}.html").as_uri())
            tab.wait_for_selector("html[data-fitted]:not(:has(.explorer[aria-busy]))")
            return tab

        yield open_page
    assert not errors


def go_to_slide(tab, selector):
    """Go to the first slide that contains ``selector``."""
    slides = "Reveal.getSlides().findIndex(slide => slide.querySelector(selector))"
    tab.evaluate(f"selector => Reveal.slide({slides})", selector)
    return tab.locator("section.present")


@EACH_DECK
def test_every_slide_and_every_step_fits_the_screen(open_deck, lecture):
    tab = open_deck(lecture)
    assert tab.evaluate(FIND_CLIPPED) == []
    assert tab.evaluate(FIND_CLIPPED_AT_EACH_STEP) == []
    assert tab.evaluate("Reveal.isLastSlide() && !Reveal.availableFragments().next")
    assert tab.locator(".answer").count() >= 2
    assert tab.locator(".explorer").count() and tab.locator(".step.fragment").count()


def test_an_explorer_handles_the_arrows_but_not_page_down(open_deck):
    tab = open_deck(LECTURES[0])
    slide = go_to_slide(tab, ".explorer")
    slide_index, panels = tab.evaluate("Reveal.getIndices().h"), slide.locator(".panels")
    panels.click(position={"x": 250, "y": 250})
    point = panels.get_attribute("aria-valuenow")
    tab.keyboard.press("ArrowRight")
    expect(panels).not_to_have_attribute("aria-valuenow", point)
    for control in slide.locator("select, input").all():
        image = slide.locator("image").first.get_attribute("href")
        control.press("ArrowDown")
        assert slide.locator("image").first.get_attribute("href") != image
    assert tab.evaluate("Reveal.getIndices().h") == slide_index
    slider = tab.locator("section").nth(slide_index).locator("input").first
    size = slider.input_value()
    slider.press("PageDown")
    assert tab.evaluate("Reveal.getIndices().h") == slide_index + 1 and slider.input_value() == size


def test_the_notes_open_and_an_answer_is_hidden_until_the_next_key(open_deck):
    tab = open_deck(LECTURES[0])
    slide = go_to_slide(tab, ".answer")
    with tab.expect_popup() as popup:
        tab.keyboard.press("s")
    minutes = slide.locator(".notes b").first.text_content()
    expect(popup.value.locator(".speaker-controls-notes")).to_contain_text(minutes, timeout=30_000)
    expect(slide.locator(".answer")).to_be_hidden()
    tab.keyboard.press("Space")
    expect(slide.locator(".answer")).to_be_visible()


@pytest.mark.parametrize("control", ["input", "select", ".panels"])
def test_the_decks_keys_work_after_a_control_is_used(open_deck, control):
    tab = open_deck(LECTURES[0])
    slide = go_to_slide(tab, ".explorer")
    for key, mode in (("b", "paused"), ("Escape", "overview")):
        slide.locator(control).first.press("ArrowDown")
        tab.keyboard.press(key)
        expect(tab.locator(f".reveal.{mode}")).to_have_count(1)
        tab.keyboard.press(key)
        expect(tab.locator(f".reveal.{mode}")).to_have_count(0)
    slide.locator(control).first.press("Home")
    image = slide.locator("image").first.get_attribute("href")
    with tab.expect_popup():
        tab.keyboard.press("s")  # in a menu, this must not select "sigmoid"
    assert slide.locator("image").first.get_attribute("href") == image


def test_opening_the_notes_keeps_the_steps_of_a_proof(open_deck):
    tab = open_deck(LECTURES[0])
    steps = go_to_slide(tab, ".step + .step + .step").locator(".step.visible")
    for _ in range(2):
        tab.keyboard.press("Space")
    visible_count = steps.count()
    with tab.expect_popup() as popup:
        tab.keyboard.press("s")
    notes = popup.value
    copy = notes.frame_locator("#current-slide iframe")
    expect(copy.locator(".present .step.visible")).to_have_count(visible_count, timeout=30_000)
    notes.wait_for_timeout(1000)  # the notes window sends its state back after 500 ms
    assert steps.count() == visible_count >= 2
    notes.keyboard.press("PageUp")
    expect(steps).to_have_count(visible_count - 1)


def test_a_reference_shows_what_it_cites(open_deck):
    tab, reference = open_deck(LECTURES[2]), ".content > p a.reference[href*='#']"
    go_to_slide(tab, reference).locator(reference).first.hover()
    expect(tab.locator("#preview math").first).to_be_in_viewport()


@EACH_DECK
def test_the_instructors_page_gives_each_decks_timings(site, lecture):
    page = (ROOT / "chapters/reference/instructors.md").read_text()
    (row,) = (line for line in page.splitlines() if f"slides/{lecture.stem}.html" in line)
    deck = (site / "slides" / f"{lecture.stem}.html").read_text()
    assert re.findall(r" \((\d+)\)", row) == re.findall(r"<span>(\d+) min</span>", deck)


@pytest.mark.parametrize("plan", ["one-lecture", "two-weeks-[12]"])
def test_a_short_plan_proves_the_theorem_early_and_cites_no_other_lecture(site, plan):
    pages = "".join(path.read_text() for path in site.glob(f"slides/{plan}.html"))
    assert "The paper’s theorem</h2>" in pages and "how large is β?</h2>" in pages
    for path in site.glob(f"slides/{plan.partition('-')[0]}-*.html"):
        slides = path.read_text().partition("</section>")[2]
        assert re.findall(r"(?i)lectures? \d|(?:last|next) (?:lecture|week)", slides) == []


def test_the_lectures_show_every_chapters_explorer():
    text = "".join(lecture.read_text() for lecture in LECTURES)
    assert len(LECTURES) == 8
    assert [page.stem for page in CHAPTERS if f"{{ {page.stem[3:]}/" not in text] == []


@pytest.fixture
def parse_slide(tmp_path):
    """Return a function that parses a deck of one slide, in a book of one statement."""
    (tmp_path / "chapters").mkdir()
    for page, name in (("05-lemma-1", "lemma-1"), ("99-renamed", "lemma-9")):
        box = f'<div class="admonition" id="{name}">statement</div>'
        (tmp_path / "chapters" / f"{page}.html").write_text(box)
    source = "### B? (5)\n{{ lemma-1 }}\nAnswer: yes\nNotes: old\n## Part\n### C (1)\n### C (2)"
    parser = DeckParser(Book(tmp_path), collect_targets(), [source])
    return lambda slide: parser.parse_deck(f"# Title\n## Part\n### {slide}").parts[0].slides[0]


@pytest.mark.parametrize(("addition", "notes"), [("", "old"), ("\n\nNotes: new", "new")])
def test_a_reused_slide_has_its_own_minutes_and_may_replace_its_notes(parse_slide, addition, notes):
    expected = parse_slide("B? (90)\n{{ lemma-1 }}\nAnswer: yes\nNotes: " + notes)
    assert parse_slide("{{ B? }} (90)" + addition) == expected
    assert "statement" in expected.body and "yes" in expected.answer


@pytest.mark.parametrize(
    ("slide", "message"),
    [
        ("A (90)\n{{ lemma-9 }}\nNotes: a", "or explorer called lemma-9"),
        ("A (90)\n[](#lemma-9)\nNotes: a", "lemma-9"),
        ("A (85)\n{{ lemma-1 }}\nNotes: a", "take 85 minutes"),
        ("A (90)\nwords", "needs its Notes"),
        ("A\nNotes: a", "needs its minutes"),
        ("{{ A }} (90)", "0 slides have that title"),
        ("{{ C }} (90)", "2 slides have that title"),
        ("{{ B? }} (90)\nwords", "may only add Notes"),
    ],
)
def test_an_invalid_slide_is_rejected(parse_slide, slide, message):
    with pytest.raises(ValueError, match=message):
        parse_slide(slide)
