"""The downloadable notebooks: their text, their links, and running them."""

import html
import os
import re
import shlex
import subprocess
import sys
import venv

import jupytext
import nbformat
import pip
import pytest

from assignments.source import NUMBERS
from bookcore.numbering import collect_targets, number_and_resolve
from bookext.downloads import SET_UP
from tests.paths import CHAPTERS, ROOT, get_html_path

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)\n```$", re.M | re.S)
DROPDOWN = re.compile(r"<details [^>]*dropdown")


def read_cell_sources(notebook, kind):
    cells = nbformat.read(notebook, 4).cells
    return [cell.source for cell in cells if cell.cell_type == kind and cell.id != "install"]


def read_solution_code(notebook):
    """Return the code blocks of each solution."""
    dropdowns = [
        text for text in read_cell_sources(notebook, "markdown") if "<summary><b>Solution" in text
    ]
    return [code for dropdown in dropdowns if (code := PYTHON_BLOCK.findall(dropdown))]


@each_chapter
def test_a_notebook_has_the_whole_chapter_and_runs_no_solution(kit, chapter):
    notebook, page = (
        kit / f"{chapter.stem}.ipynb",
        get_html_path(chapter).read_text(),
    )
    text = number_and_resolve(chapter.read_text(), chapter.stem, collect_targets())
    cells = [cell for cell in jupytext.reads(text, "md:myst").cells if cell.cell_type == "code"]
    answers = [cell.source for cell in cells if "solution" in cell.metadata.get("tags", ())]
    assert read_cell_sources(notebook, "code") == [
        c.source for c in cells if c.source not in answers
    ]
    assert [
        code for dropdown in read_solution_code(notebook) for code in dropdown if code in answers
    ] == answers

    prose = "\n".join(read_cell_sources(notebook, "markdown"))
    assert prose.count("<details>") == prose.count("</details>") >= len(DROPDOWN.findall(page))
    for value in re.findall(r'<span class="measured">(.*?)</span>', page):
        assert html.unescape(value) in prose


@each_chapter
def test_each_solution_and_its_chapter_use_only_defined_names(kit, chapter, tmp_path):
    notebook, scripts = kit / f"{chapter.stem}.ipynb", tmp_path / "scripts"
    scripts.mkdir()
    for index, code in enumerate([[], *read_solution_code(notebook)]):
        script = "\n".join([*read_cell_sources(notebook, "code"), *code])
        (scripts / f"solution_{index}.py").write_text(script)
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", scripts]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout


def test_the_kit_is_plain_markdown_and_its_links_resolve(kit):
    ids = {path.name: {c.id for c in nbformat.read(path, 4).cells} for path in kit.glob("*.ipynb")}
    linked_pages = set()
    for name in ids:
        prose = "\n".join(read_cell_sources(kit / name, "markdown"))
        myst = r"\{\w+\}`|```\{|:::|:class:|:name:|\]\(#|\.md[)#]|\)=\n|\.\./|%s|SET-UP"
        assert re.findall(myst, prose) == [], name
        for file, cell in re.findall(r"\]\(([\w-]+\.ipynb)(?:#cell-id=([\w-]+))?\)", prose):
            assert cell in ids[file] | {""}
            linked_pages.add(file.removesuffix(".ipynb"))
    assert linked_pages >= {"bibliography", *(f"assignment-{n}" for n in NUMBERS)}
    assert linked_pages >= {"notation", *(chapter.stem for chapter in CHAPTERS)}


def test_the_kit_runs_after_its_set_up_and_takes_a_new_size_and_kernel(kit, tmp_path):
    def run_in_new_venv(program, *arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        command = [tmp_path / "venv" / "bin" / program, *arguments]
        subprocess.run(command, cwd=kit, env=environment, check=True)

    venv.create(tmp_path / "venv", symlinks=True)
    (site_packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (site_packages / "pip").symlink_to(*pip.__path__)
    assert SET_UP in (kit / "README.txt").read_text()
    assert SET_UP in "\n".join(read_cell_sources(kit / "students.ipynb", "markdown"))
    install_command = SET_UP.splitlines()[0].replace("jupyterlab", "nbclient ipykernel")
    run_in_new_venv(*shlex.split(install_command), "--no-compile")
    run_in_new_venv("python", "-c", "import openpyxl, pandas, rvmlib.sklearn")

    path = kit / "08-theorem-4.ipynb"
    notebook = nbformat.read(path, 4)
    (edit,) = PYTHON_BLOCK.findall((ROOT / "chapters/reference/students.md").read_text())
    cell = next(cell for cell in notebook.cells if "\nrvm.explore(" in cell.source)
    cell.source = cell.source.partition("rvm.explore(")[0] + edit
    nbformat.write(notebook, path)
    run_in_new_venv("jupyter-execute", "--inplace", path)
    notebook = nbformat.read(path, 4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert all(choice in str(notebook.metadata.widgets) for choice in ("'500'", "wide Gaussian"))
