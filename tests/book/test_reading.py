"""What a reader does in the site, opened from file://: search, save, go back, tab and print."""

import re
import subprocess

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from bookcore.numbering import collect_targets
from tests.paths import ROOT, get_html_path

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("site")]

RVM_PAGE, THEOREM_PAGE = (
    get_html_path(ROOT / "chapters" / name) for name in ("03-rvm.md", "08-theorem-4.md")
)
PHONE = {"width": 390, "height": 720}


@pytest.fixture(scope="module")
def search_tab(browser):
    """One tab for a series of searches, each from the page that the previous one found."""
    with browser.new_page(viewport={"width": 1400, "height": 900}) as page:
        page.goto(RVM_PAGE.as_uri())
        yield page


def run_search(tab, query):
    tab.wait_for_load_state()
    tab.keyboard.press("Control+k")
    tab.keyboard.insert_text(query)
    tab.keyboard.press("Enter")
    expect(tab.locator(".search-summary")).to_contain_text("Search finished", timeout=60_000)
    return tab.locator("#search-results li")


def get_settled_top(locator):
    """Return its top in the viewport, once the page has stopped scrolling."""
    return locator.evaluate(
        """async (node) => {
          for (let last; ; await new Promise((resolve) => setTimeout(resolve, 150))) {
            const { top } = node.getBoundingClientRect();
            if (top === last) return top;
            last = top;
          }
        }"""
    )


@pytest.mark.parametrize(
    "query", ["Lemma 2", "Theorem 4", "Proposition 9.1", "Exercise 12.3", "(8.1)", "Solution 8.2"]
)
def test_search_puts_a_statement_first(search_tab, query):
    tab = search_tab
    (target,) = [target for target in collect_targets().values() if str(target) == query]
    first = run_search(tab, query.lower()).locator("a").first
    expect(first).to_contain_text(query)
    first.click()
    tab.wait_for_url(f"**/{target.page}.html#{target.name}")
    expect(tab.locator(":target")).to_be_in_viewport()
    expect(tab.locator("details:target:not([open])")).to_have_count(0)


@pytest.mark.parametrize(
    ("query", "page", "target", "text"),
    [
        ("Fig. 8.1", "08-theorem-4", "figure:target", "Fig. 8.1"),
        ("rvm.fit", "rvmlib", "dt:target", "rvmlib.fit("),
        ("loo.risk", "rvmlib", "dt:target", "risk"),
        ("β", "notation", "tr:target", "rvm.beta"),
        ("R_lo", "notation", "tr:target", "loo.risk"),
        ("Leverage", "notation", "tr:target", "leverage"),
    ],
)
def test_search_puts_a_figure_function_symbol_or_term_first(search_tab, query, page, target, text):
    tab = search_tab
    run_search(tab, query).locator("a").first.click()
    tab.wait_for_url(f"**/{page}.html#*")
    expect(tab.locator(target)).to_contain_text(text)
    expect(tab.locator(target)).to_be_in_viewport()


@pytest.mark.parametrize("word", ["evidence", "Bregman", "Wisconsin"])
def test_search_quotes_readable_passages(tab, word):
    errors = []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(error.message))
    tab.goto(get_html_path(ROOT / "chapters/reference/bibliography.md").as_uri())  # a small page
    passages = run_search(tab, word).locator(".context").all_inner_texts()
    assert any(word in passage for passage in passages[:3])
    assert re.findall(r"\\[a-z(\[]|\$|\.pdf|Contents", " ".join(passages)) == [] == errors

    field = tab.locator(".bd-search-container input")
    icon = tab.locator(".bd-search-container form > i").bounding_box()
    padding = field.evaluate("field => parseFloat(getComputedStyle(field).paddingLeft)")
    assert icon["x"] + icon["width"] <= field.bounding_box()["x"] + padding


def test_a_click_saves_an_assignment_or_a_chapter(tab, site):
    def download_notebook(link):
        with tab.expect_download() as download:
            link.click()
        return download.value.suggested_filename, nbformat.read(download.value.path(), 4)

    tab.goto((site / "chapters/reference/assignments.html").as_uri())
    name, notebook = download_notebook(tab.locator("article a[href$='assignment-2.ipynb']").first)
    assert notebook == nbformat.read(site / "downloads" / name, 4)

    tab.goto(THEOREM_PAGE.as_uri())
    tab.get_by_label("Download this page").click()
    name, notebook = download_notebook(tab.get_by_role("link", name=".ipynb"))
    assert notebook == nbformat.read(site / "_sources/chapters" / name, 4)
    assert len(tab.context.pages) == 1

    tab.goto((site / "chapters/reference/students.html").as_uri())
    with tab.expect_download():
        tab.locator("article a[href$='notebooks.zip']").click()


def test_markdown_download_is_saved_as_plain_markdown(tab):
    tab.goto(THEOREM_PAGE.as_uri())
    tab.get_by_label("Download this page").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name=".md").click()
    text = download.value.path().read_text()
    assert download.value.suggested_filename == "08-theorem-4.md" and len(tab.context.pages) == 1
    assert text.startswith("# ") and all(part in text for part in ("β", r"\tag{8.1}", "```python"))
    assert re.findall(r"\{eval\}|:::|\]\(#", text) == []


@pytest.mark.parametrize("is_via_preview", [False, True])
@pytest.mark.parametrize("href", ["#eq-gaussian-integral", "bibliography.html#"])
def test_back_returns_to_the_followed_link_and_focuses_it(tab, href, is_via_preview):
    """The equation is in a closed dropdown above the link, so following it moves the link."""
    tab.goto(RVM_PAGE.as_uri())
    link = tab.locator(f"article a[href*='{href}']:not(#preview *)").last
    link.evaluate(
        """link => {
          link.closest("details")?.toggleAttribute("open", true);
          link.scrollIntoView({ block: "center", behavior: "instant" });
        }"""
    )
    top = get_settled_top(link)
    link.hover()
    with tab.expect_navigation():
        (tab.get_by_text("Go there") if is_via_preview else link).click()
    get_settled_top(tab.locator("article"))
    tab.mouse.move(0, 0)
    tab.go_back()
    expect(link).to_be_focused()
    assert get_settled_top(link) == pytest.approx(top, abs=2)
    expect(tab.locator("#preview")).to_be_hidden()


@pytest.mark.parametrize("href", ["03-rvm.html#summary", "#theorem-4"])
def test_back_returns_to_the_page_as_it_was_left(tab, href):
    def get_state():
        expect(explorer).not_to_have_attribute("aria-busy", "true")
        dropdowns = tab.eval_on_selector_all(
            "details", "dropdowns => dropdowns.map((dropdown) => dropdown.open)"
        )
        return dropdowns, explorer.locator("label b, dd, rvm-frame p").all_inner_texts()

    tab.goto(THEOREM_PAGE.as_uri())
    explorer = tab.locator(".explorer").first
    explorer.locator("input").first.press("ArrowRight")
    explorer.locator("select").first.press("ArrowDown")
    explorer.locator("rvm-frame [tabindex]").press("ArrowUp")
    for dropdown in [tab.locator("summary").first, *tab.locator(".solution > summary").all()]:
        dropdown.click()
    line = tab.locator(".solution > p").last
    line.evaluate(
        f"""line => {{
          line.insertAdjacentHTML("beforeend", '<a href="{href}">a link</a>');
          line.scrollIntoView({{ block: "center", behavior: "instant" }});
        }}"""
    )
    initial_state, top = get_state(), get_settled_top(line)

    with tab.expect_navigation():
        line.get_by_text("a link").click()
    get_settled_top(tab.locator("article"))
    tab.go_back()
    assert get_settled_top(line) == pytest.approx(top, abs=2)
    assert get_state() == initial_state


def test_link_into_a_dropdown_opens_it(tab):
    tab.goto(THEOREM_PAGE.as_uri())
    dropdown = tab.locator("details.solution").last
    dropdown.locator("p").last.evaluate("paragraph => paragraph.id = 'inside'")
    expect(tab.locator("#inside")).to_be_hidden()
    tab.locator("article").evaluate(
        "article => article.insertAdjacentHTML('afterbegin', '<a href=#inside>into a dropdown</a>')"
    )
    tab.get_by_text("into a dropdown").click()
    expect(tab.locator("#inside")).to_be_in_viewport()


def test_skip_link_focuses_the_slider_and_copying_keeps_the_focus(tab):
    tab.context.grant_permissions(["clipboard-read"])
    tab.goto(RVM_PAGE.as_uri())
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    slider = tab.locator(".explorer :is(input, select)").first
    expect(slider).to_be_focused()
    expect(slider).to_be_in_viewport()

    button = tab.locator(".copybtn:visible").first
    button.press("Enter")
    expect(button).to_be_focused()
    expect(button).to_have_css("opacity", "1")
    code = tab.locator(button.get_attribute("data-clipboard-target")).inner_text()
    assert tab.evaluate("navigator.clipboard.readText()").strip() == code.strip()


def test_copy_button_is_visible_on_a_touch_screen(browser):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        tab = context.new_page()
        tab.goto(THEOREM_PAGE.as_uri())
        expect(tab.locator(".copybtn:visible").first).to_have_css("opacity", "1")


def test_the_menu_opens_on_a_phone(tab):
    tab.set_viewport_size(PHONE)
    tab.goto(RVM_PAGE.as_uri())
    tab.locator(".bd-header-article .primary-toggle").click()
    tab.locator("dialog[open] a[href*='08-theorem-4']").click()
    tab.wait_for_url("**/08-theorem-4.html")


def test_contents_drawer_closes_after_a_section_is_chosen(tab):
    tab.set_viewport_size(PHONE)
    tab.goto(THEOREM_PAGE.as_uri())
    tab.locator(".secondary-toggle").click()
    tab.locator("dialog[open]").get_by_text("Summary").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    assert 0 <= get_settled_top(tab.locator("#summary h2")) < 200


def test_dark_theme_prints_dark_text_with_solutions_and_no_buttons(tab, tmp_path):
    tab.emulate_media(color_scheme="dark")
    tab.set_viewport_size({"width": 1000, "height": 800})  # wider screens have no "Back to top"
    tab.goto(THEOREM_PAGE.as_uri())
    for top in (3000, 2500):  # scrolling up shows "Back to top"
        tab.evaluate(f"scrollTo({{ top: {top}, behavior: 'instant' }})")
        get_settled_top(tab.locator("article"))
    expect(tab.locator("#pst-back-to-top")).to_be_visible()
    pdf = tmp_path / "page.pdf"
    tab.pdf(path=pdf)
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    expect(tab.locator("details[open]")).to_have_count(0)

    text = subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    assert "Back to top" not in text and "Show the code" not in text
    code = tab.locator(".solution pre").first.text_content()
    assert max(re.findall(r"\w+", code), key=len) in text.rpartition("\nExercises\n")[2]
    subprocess.run(["pdftoppm", "-gray", "-singlefile", pdf, tmp_path / "page"], check=True)
    greys = Image.open(tmp_path / "page.pgm").histogram()
    assert sum(greys[:100]) > 3 * sum(greys[190:215])


def test_formulas_need_no_script(browser):
    """So a slow phone has nothing to wait for, and nothing moves once the page is shown."""
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(THEOREM_PAGE.as_uri())
        number = tab.locator(".formula .number").first
        expect(number).to_have_text("(8.1)")
        fraction = tab.locator("article math[display] mfrac").first
        above, below = (part.bounding_box() for part in fraction.locator("> *").all())
        assert above["y"] + above["height"] <= below["y"]
