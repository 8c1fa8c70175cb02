"""What the site offers for download: notebooks, the students' kit, assignments and the PDF."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from bookcore.install import WHEEL, get_site_url

from .notebooks import PageNotebook, format_markdown, resolve_links
from .sources import list_source_files

SET_UP = f"""\
python -m pip install "{WHEEL}[tables]" jupyterlab
python -m jupyterlab"""
README = f"""\
Stability of the Relevance Vector Machine: the chapters and the assignments as notebooks.

With Python 3.13 or newer, run these two lines in this folder, and open students.ipynb:

{SET_UP}
"""
# The pages that join the chapters in the students' kit.
KIT_REFERENCE_PAGES = (
    "welcome",
    "students",
    "assignments",
    "notation",
    "paper-map",
    "rvmlib",
    "bibliography",
)


def insert_setup_commands(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace a page's ``SET-UP`` line with the set-up commands, which name the wheel."""
    source[0] = source[0].replace("\nSET-UP\n", f"\n{SET_UP}\n")


def detect_current_pdf(app: Sphinx, config: Config) -> None:
    """The site offers the PDF if it has been built since the book's last change."""
    pdf = _get_pdf_path(app)
    newest_mtime = max(path.stat().st_mtime for path in list_source_files(Path(app.srcdir)))
    config.has_current_pdf = pdf.exists() and pdf.stat().st_mtime >= newest_mtime


def _get_pdf_path(app: Sphinx) -> Path:
    return Path(app.outdir).parent / "latex" / "book.pdf"


def _has_own_notebook(pagename: str) -> bool:
    name = Path(pagename).name
    return name[0].isdigit() or name == "half-hour"


def add_notebook_button(
    app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add a chapter's notebook to the theme's download menu."""
    if _has_own_notebook(pagename):
        context["ipynb_source"] = f"{pagename}.ipynb"


def add_pdf_button(
    app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add the whole book to the theme's download menu."""
    for menu in context.get("header_buttons", ()):
        if app.config.has_current_pdf and menu.get("label") == "download-buttons":
            link = {"type": "link", "url": context["pathto"]("downloads/book.pdf", 1)}
            labels = {"text": "Whole book", "tooltip": "Download the whole book as a PDF"}
            menu["buttons"].append(
                {**link, **labels, "icon": "fas fa-book", "label": "book-button"}
            )


def _get_kit_directory(app: Sphinx) -> Path:
    return Path(app.outdir).parent / "rvm-book"


def start_subprocesses(app: Sphinx, env: BuildEnvironment) -> None:
    """Write the assignments and the wheel into a new kit, while Sphinx writes the pages."""
    if app.builder.name != "html":
        return
    root, kit_directory = Path(app.srcdir), _get_kit_directory(app)
    shutil.rmtree(kit_directory, ignore_errors=True)
    kit_directory.mkdir()
    pool = ThreadPoolExecutor()
    futures = [
        pool.submit(_run_python, "-m", "assignments.release", "--out", kit_directory, cwd=root),
        pool.submit(_write_wheel, root, kit_directory),
    ]
    pool.shutdown(wait=False)
    app.connect("build-finished", partial(_write_downloads, futures), priority=900)


def _write_downloads(futures: list[Future[None]], app: Sphinx, error: Exception | None) -> None:
    """Replace the site's downloads. The kit's directory stays too, for ``make lab``."""
    if error:
        return
    for future in futures:
        future.result()
    site, kit_directory = Path(app.outdir), _get_kit_directory(app)
    output_directory = site / "downloads"
    shutil.rmtree(output_directory, ignore_errors=True)
    shutil.copytree(kit_directory, output_directory)
    (kit_directory / "README.txt").write_text(README)
    _write_notebooks(app, kit_directory)
    shutil.make_archive(
        str(output_directory / "notebooks"), "zip", kit_directory.parent, kit_directory.name
    )
    if app.config.has_current_pdf:
        shutil.copy(_get_pdf_path(app), output_directory)
    # From file://, a browser saves only what a script has made: see book.js.
    for path in [*site.rglob("*.ipynb"), *site.glob("_sources/**/*.md")]:
        text = json.dumps(path.read_text())
        Path(f"{path}.js").write_text(f"document.currentScript.file = {text};")


def _write_wheel(root: Path, output_directory: Path) -> None:
    """Build the wheel from a copy of the sources, so that it includes no stale build file."""
    with TemporaryDirectory() as source:
        shutil.copytree(root / "rvmlib", Path(source, "rvmlib"))
        for file in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(root / file, source)
        options = "--wheel", "--no-isolation", "--skip-dependency-check"
        _run_python("-m", "build", *options, cwd=Path(source))
        shutil.copy(Path(source, "dist", WHEEL), output_directory)


def _write_notebooks(app: Sphinx, kit_directory: Path) -> None:
    """Write the kit's notebooks, which link to each other, and each page's own downloads."""
    notebooks, site_url = {}, get_site_url()
    for page in sorted(app.env.found_docs):
        source = [app.env.metadata[page]["numbered_source"]]
        insert_setup_commands(app, page, source)
        notebooks[page] = PageNotebook(source[0], app.env.metadata[page]["measured"])
    kit_files = {
        page: f"{Path(page).name}.ipynb"
        for page in notebooks
        if _has_own_notebook(page) or Path(page).name in KIT_REFERENCE_PAGES
    }
    sibling_files = {*kit_files.values(), *(path.name for path in kit_directory.iterdir())}
    for page in notebooks:
        standalone = resolve_links(page, notebooks, site_url, ())
        path = Path(app.outdir, "_sources", f"{page}.md")
        path.write_text(format_markdown(standalone))
        if page in kit_files:
            linked = resolve_links(page, notebooks, site_url, sibling_files)
            nbformat.write(linked, kit_directory / kit_files[page])
            if _has_own_notebook(page):
                nbformat.write(standalone if site_url else linked, path.with_suffix(".ipynb"))


def _run_python(*arguments: str | Path, cwd: Path) -> None:
    result = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        raise SphinxError(f"{arguments[1]} failed:\n{result.stdout}{result.stderr}")
