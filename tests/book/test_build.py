"""What makes a build fail, what an incremental build updates, and how its pages are executed."""

import os
import subprocess
import sysconfig
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.request import urlretrieve

import nbformat
import pytest

from tests.book.minibook import NOTEBOOK_HEADER, build_book, create_book
from tests.paths import ROOT

pytestmark = pytest.mark.slow

CHECKED_PAGE = f"""{NOTEBOOK_HEADER}# Page

```{{code-cell}} ipython3
import rvmlib as rvm
rvm.check(rvm.cost(0.25), "<=", 1);
```

The cost is {{eval}}`rvm.fmt(rvm.cost(0.25))`.
"""
# Each of two such pages waits for the other to start, so a serial build times out.
RENDEZVOUS_PAGE = f"""{NOTEBOOK_HEADER}# Page

```{{code-cell}} ipython3
import os, pathlib, time
pathlib.Path(f"{{os.getpid()}}.started").touch()
deadline = time.monotonic() + 100
while len(list(pathlib.Path().glob("*.started"))) < 2:
    assert time.monotonic() < deadline
    time.sleep(0.05)
```

(shared-label)=
## Section
"""
QUESTION = "# Page\n\n:::{admonition} Predict\n:class: question\n\n%s\n:::\n"


def read_html(book, name):
    return (book / "_build" / "html" / "chapters" / f"{name}.html").read_text()


def test_rvmlib_change_reexecutes_pages_and_false_check_fails_the_build(tmp_path):
    book = create_book(tmp_path, {"page": CHECKED_PAGE, "other": "# Other\n"})
    module = book / "rvmlib" / "__init__.py"
    source = module.read_text()
    assert "Executed notebook" in build_book(book, "--builder", "latex").log
    result = build_book(book)  # as in CI, the site reuses the execution for the PDF
    assert result.exit_code == 0 and "Executed notebook" not in result.log
    assert ">0.75<" in read_html(book, "page")

    module.write_text(source + "\ncost = lambda t: t / 2\n")
    assert build_book(book).exit_code == 0
    assert ">0.125<" in read_html(book, "page")

    module.write_text(source + "\ncost = lambda t: t * 100\n")
    for _ in range(2):  # a second build must not hide the failure
        result = build_book(book)
        assert result.exit_code != 0 and "CheckError" in result.log


def test_new_statement_renumbers_an_unedited_page(tmp_path):
    lemma = ":::{admonition} Lemma\n%s\nTrue.\n:::\n\n"
    book = create_book(
        tmp_path, {"page": "# Page\n\nSee [](#last).\n", "99-extra": "", "other": "# Other\n"}
    )
    for lemma_count in (1, 2):
        lemmas = (lemma_count - 1) * (lemma % "") + lemma % ":name: last\n"
        (book / "chapters" / "99-extra.md").write_text(f"# Extra\n\n{lemmas}")
        result = build_book(book)
        assert result.exit_code == 0
        assert f">Lemma 99.{lemma_count}<" in read_html(book, "page")
    assert "0 added, 2 changed" in result.log


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="needs 2 cores")
def test_pages_execute_concurrently_and_a_label_in_both_fails_the_build(tmp_path):
    result = build_book(create_book(tmp_path, {"one": RENDEZVOUS_PAGE, "two": RENDEZVOUS_PAGE}))
    assert result.log.count("Executed notebook") == 2
    assert result.exit_code != 0 and "duplicate label shared-label" in result.log


def test_broken_reference_fails_every_build(tmp_path):
    book = create_book(tmp_path, {"page": "# Page\n\nSee [Lemma 9](#lemma-9).\n"})
    for _ in range(2):
        result = build_book(book)
        assert result.exit_code != 0 and "lemma-9" in result.log


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("# Page\n\nThe $\\lamda$ is misspelt.\n", "cannot typeset $\\lamda$"),
        (QUESTION % "Why?", "must be a bullet list of at least 2 options"),
        (QUESTION % "- [x] a\n\n  b\n- [ ] c\n\n  d", "no text before its options"),
        (QUESTION % "Why?\n\n- [x] a\n\n  b\n- [] c\n\n  d", "option B must start with"),
        (QUESTION % "Why?\n\n- [x] a\n  b\n- [ ] c\n\n  d", "option A has no explanation"),
        (QUESTION % "Why?\n\n- [x] a\n\n  b\n- [x] c\n\n  d", "marked [x], but 2 are"),
        (QUESTION % "Why?\n\n- [ ] a\n\n  b\n- [ ] c\n\n  d", "marked [x], but 0 are"),
    ],
)
def test_malformed_source_fails_the_build(tmp_path, source, message):
    result = build_book(create_book(tmp_path, {"page": source}))
    assert result.exit_code != 0 and message in result.log


@pytest.fixture
def site_url(tmp_path):
    """The URL at which the site of the book in ``tmp_path`` is served, on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "_build")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


def execute_without_rvmlib(url, directory):
    """Run two code cells of the notebook at ``url``, where only rvmlib is not installed."""
    venv.create(directory, symlinks=True)
    (site_packages,) = directory.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "rvmlib" not in package.name and package.name != "__pycache__":
            (site_packages / package.name).symlink_to(package)
    notebook = directory / "notebook.ipynb"
    urlretrieve(url, notebook)
    content = nbformat.read(notebook, 4)
    for cell in [cell for cell in content.cells if cell.cell_type == "code"][2:]:
        cell.metadata.tags = ["skip-execution"]
    nbformat.write(content, notebook)
    python = [directory / "bin" / "python", "-c", "from nbclient.cli import main; main()"]
    environment = {**os.environ, "PYTHONPATH": "", "PIP_NO_INDEX": "1"}
    arguments = ["--inplace", notebook]
    subprocess.run([*python, *arguments], cwd=directory, env=environment, check=True)
    assert (site_packages / "rvmlib").exists()
    return nbformat.read(notebook, 4).cells


def test_standalone_notebook_installs_rvmlib_from_the_site(tmp_path, site_url):
    chapter = CHECKED_PAGE + "\nGo to [the first page](page.md).\n"
    book = create_book(tmp_path, {"page": "# Page\n", "99-last": chapter})
    # The real release, of one assignment: it runs each model solution.
    (book / "assignments" / "release.py").write_text(
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); del sys.modules['assignments']\n"
        "from assignments import release, source; source.NUMBERS = (2,); release.main()\n"
    )
    assert build_book(book, BOOK_URL=site_url).exit_code == 0

    url = f"{site_url}_sources/chapters/99-last.ipynb"
    *_, check, last = execute_without_rvmlib(url, tmp_path / "chapter-venv")
    assert check.execution_count == 2 and all(out.output_type != "error" for out in check.outputs)
    assert f"({site_url}chapters/page.html)" in last.source

    url = f"{site_url}downloads/assignment-2.ipynb"
    cells = execute_without_rvmlib(url, tmp_path / "assignment-venv")
    imports = next(cell for cell in cells if "import rvmlib" in cell.source)
    assert imports.execution_count == 2 and imports.outputs == []
