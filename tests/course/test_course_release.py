"""The release command: what it writes, and the sources that it refuses."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import nbformat
import pytest
from course_helpers import (
    SEED,
    build_solved,
    find_cell,
    get_shared_process,
    read_table,
    run_grader,
    write_files,
)

from assignments import release, source
from tests import confidential

pytestmark = pytest.mark.slow


@pytest.fixture
def edit_source(tmp_path, monkeypatch):
    """Change a copy of assignment 2, which is then the only assignment."""
    monkeypatch.setattr(
        source, "SOURCE_DIRECTORY", shutil.copytree(source.SOURCE_DIRECTORY, tmp_path / "sources")
    )
    monkeypatch.setattr(source, "NUMBERS", (2,))
    monkeypatch.setattr(release, "CACHE_DIRECTORY", tmp_path / "runs")
    monkeypatch.setattr(release, "open_process", lambda _: nullcontext(get_shared_process()))

    def apply_replacements(*replacements):
        text = source.get_source_path(2).read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        source.get_source_path(2).write_text(text)

    return apply_replacements


def run_failing_release(out, capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        release.main(["--out", str(out), *arguments])
    assert stop.value.code and not out.exists()
    return capsys.readouterr().err


def test_released_notebooks_are_valid_and_hold_nothing_secret(tmp_path):
    release.main(["--seed", str(SEED), "--out", str(tmp_path)])
    assert len(list(tmp_path.iterdir())) == 2 * len(source.NUMBERS)
    for path in tmp_path.iterdir():
        text = path.read_text()
        nbformat.validate(json.loads(text))
        assert f"COURSE_SEED = {SEED}" in text and "How to work" in text
        assert ("(extension)" in text) != path.stem.endswith("-core")
        assert confidential.find_leaks(text) == []
        assert not any(word in text for word in ("Rubric", "SOLUTION", "aspect("))


BEGIN, END = "### BEGIN HIDDEN TESTS\n", "### END HIDDEN TESTS\n"
UNMARKED_ANSWER = [("=== BEGIN SOLUTION ===", ""), ("=== END SOLUTION ===", "")]
HIDDEN_FENCE = "```{code-cell} ipython3\n# Hidden 2.2"
SOURCE_ERRORS = {
    "a misspelt marker": ("Hidden 2.2", [(BEGIN, "### BEGIN HIDEN TESTS\n")]),
    "a marker in lower case": ("Hidden 2.2", [(BEGIN, BEGIN.lower())]),
    "no markers": ("Hidden 2.2", [(BEGIN, ""), (END, "")]),
    "no closing marker": ("Hidden 2.2", [(END, "")]),
    "a test after the closing marker": ("Hidden 2.2", [(END, END + "assert secret\n")]),
    "a misspelt heading": ("Hiden 2.2", [("# Hidden 2.2", "# Hiden 2.2")]),
    "a hidden test headed Check": ("Check 2.1", [("# Hidden 2.2", "# Check 2.1")]),
    "a plain fence": ("", [(HIDDEN_FENCE, "```python\n# Hidden 2.2"), (BEGIN, ""), (END, "")]),
    "two cells in one": ("Check 2.2", [("```\n\n" + HIDDEN_FENCE, "# Hidden 2.2")]),
    "a task's misspelt marker": ("Task 2.2", [("### BEGIN SOLUTION", "### BEGIN SOLUTON")]),
    "a task's second region": (
        "Task 2.2",
        [("# Task 2.2\n", "# Task 2.2\n### begin solution\nsecret = 1\n### end solution\n")],
    ),
    "an answer with no markers": ("Answer 2.1", UNMARKED_ANSWER),
    "an answer with no heading": ("Anser 2.1", [("**Answer 2.1", "**Anser 2.1"), *UNMARKED_ANSWER]),
    "an answer in its question's cell": ("## 2.1", [("+++\n\n**Answer 2.1", "**Answer 2.1")]),
    "a repeated heading": ("Hidden 2.2", [("# Hidden 2.3", "# Hidden 2.2")]),
    "no points": ("Hidden 2.2", [("Hidden 2.2 (5 points)", "Hidden 2.2")]),
    "a decimal comma": ("Hidden 2.2", [("Hidden 2.2 (5 points)", "Hidden 2.2 (4,5 points)")]),
    "points that the rubric lacks": ("adds up to 11", [("2.1** (11 points)", "2.1** (19 points)")]),
    "a reference to nothing": ("#absent", [("(#divergence-rules)", "(#absent)")]),
}


@pytest.mark.parametrize("mistake", SOURCE_ERRORS)
def test_mistake_in_a_source_is_named_and_nothing_is_written(
    mistake, edit_source, tmp_path, capsys
):
    location, replacements = SOURCE_ERRORS[mistake]
    edit_source(*replacements)
    message = run_failing_release(tmp_path / "out", capsys)
    assert "assignment-2.md" in message and location in message


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("2 * lam @ (w", "lam @ (w", "fails in check-2-5 with AssertionError"),
        ("2.2 (5 points)", "2.2 (6 points)", "hidden-2-2 is worth 6 points, but its aspects 5"),
        (
            "of the loss\n",
            "of the loss (extension)\n",
            "core of assignment 2: the model solution fails in check-2-3",
        ),
    ],
)
def test_a_model_solution_that_fails_stops_the_release(
    old, new, message, edit_source, tmp_path, capsys
):
    edit_source((old, new))
    assert message in run_failing_release(tmp_path / "out", capsys)


@pytest.mark.requires("bwrap")
def test_core_with_half_points_is_released_and_graded_alone(edit_source, tmp_path):
    edit_source(("2.2 (5 points)", "2.2 (4.5 points)"), ('side of 1", 1,', 'side of 1", 0.5,'))
    release.main(["--seed", str(SEED), "--out", str(tmp_path / "out")])
    for name in ("assignment-2-core", "assignment-2"):
        notebook = nbformat.read(tmp_path / "out" / f"{name}.ipynb", 4)
        assert "(4.5 points)" in find_cell(notebook, "hidden-2-2").source
        for one in notebook.cells:
            if source.get_cell_kind(one.id) in ("task", "answer"):
                one.source = find_cell(build_solved(), one.id).source
        write_files(tmp_path, {f"in/{name}.ipynb": notebook})
    status, printed = run_grader(tmp_path / "in", "--core")
    assert status == 0, printed
    rows = read_table(tmp_path / "in-graded" / "grades.csv")
    assert [(row["automatic"], row["out_of"], row["flags"]) for row in rows] == [
        ("25.5", "51.5", "")
    ] * 2


@pytest.mark.parametrize("seed", ["-1", "1.5", "autumn", "", "1" * 10])
def test_a_bad_seed_is_refused(seed, tmp_path, capsys):
    assert "a seed is a whole number" in run_failing_release(
        tmp_path / "out", capsys, f"--seed={seed}"
    )


def test_private_source_of_release_0_2_still_works(edit_source, tmp_path):
    """Its hidden tests use `aspect` and `calls`, and patch the globals of a Given function."""
    shutil.copy(
        Path(__file__).with_name("handed-out-0.2") / "assignment-2.md", source.SOURCE_DIRECTORY
    )
    (source.SOURCE_DIRECTORY / "check-helpers.txt").unlink()
    release.main(["--out", str(tmp_path / "out")])
    assert len(list((tmp_path / "out").iterdir())) == 2
