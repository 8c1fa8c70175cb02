"""The sources, and the notebooks that are released from them."""

import json
import re
import subprocess
import sys
from itertools import pairwise

import nbformat
import pytest
from course_helpers import (
    SEED,
    Page,
    build_blank,
    build_model_namespace,
    find_cell,
    load_master,
    run_test,
    start_harness,
)
from nbformat.v4 import new_notebook

from assignments import source
from assignments.execution import sandbox
from assignments.web import markup
from tests import confidential

each_assignment = pytest.mark.parametrize("number", source.NUMBERS)


@each_assignment
def test_points_are_as_announced_and_every_task_has_both_tests(number):
    notebook = load_master(number, SEED)
    points, names = source.collect_points(notebook), [one.id for one in notebook.cells]
    written = sum(value for name, value in points.items() if source.get_cell_kind(name) == "answer")
    assert (sum(points.values()), written) == (100, 50)
    for index, name in enumerate(names):
        if source.get_cell_kind(name) == "task":
            tests = [name.replace("task", word) for word in ("check", "hidden")]
            assert names[index + 1 : index + 3] == tests
        if source.get_cell_kind(name) == "answer":
            assert "*Rubric.*" in notebook.cells[index].source


@pytest.mark.slow
@each_assignment
@pytest.mark.parametrize("seed", [0, 1, 999_999_999])
def test_model_solution_passes_every_test(number, seed):
    harness = start_harness(number, seed, experiment=True)
    for cell in load_master(number, seed).cells:
        if source.get_cell_kind(cell.id) in ("check", "hidden"):
            assert run_test(harness, cell).error == "", cell.id


@pytest.mark.slow
@each_assignment
def test_results_from_another_seed_fail(number):
    harness = start_harness(number)
    harness.run_cell("extra", f"results = {build_model_namespace(number, 1)['results'].tolist()}")
    hidden_tests = [cell for cell in load_master(number, SEED).cells if "hidden" in cell.id]
    assert run_test(harness, hidden_tests[-1]).error == "AssertionError"


@each_assignment
def test_every_formula_is_found(number):
    for one in load_master(number, SEED).cells:
        if one.cell_type == "markdown":
            text = Page(markup.FORMULA_SPAN.sub("", markup.render_markdown(one.source))).text
            assert "\\" not in text and "$" not in text, one.id


@each_assignment
def test_no_number_of_the_book_is_typed(number):
    typed = r"(?:Proposition|Corollary|Exercise|Theorem|Lemma|Definition)s? \d+\.\d|hapters? \d"
    assert re.findall(typed, source.get_source_path(number).read_text()) == []
    assert not any("](#" in one.source for one in load_master(number, SEED).cells)


def estimate_minutes(cells):
    """Apply the estimate that the page on the assignments states."""
    total = 15
    for question, one in pairwise(cells):
        if source.get_cell_kind(one.id) == "task":
            lines = one.source.partition("BEGIN SOLUTION")[2].splitlines()
            total += 10 + 3 * sum(line.strip()[:1] not in ("", "#") for line in lines)
        elif source.get_cell_kind(one.id) == "answer":
            each = 15 if "Quote your own numbers" in question.source else 25
            total += each * len(re.findall(r"^\*\*\(\w\)", question.source, re.MULTILINE))
    return total


@each_assignment
def test_the_core_fits_four_hours_and_stands_alone_as_announced(number):
    whole = load_master(number, SEED)
    extension = source.find_extension_cells(whole)
    core = new_notebook(cells=[one for one in whole.cells if one not in extension])
    points, hours = (
        sum(source.collect_points(core).values()),
        round(estimate_minutes(whole.cells) / 60),
    )
    assert 200 < estimate_minutes(core.cells) <= 240
    assert f"worth {points} points" in core.cells[0].source
    assert f"allow {hours} hours in all" in core.cells[0].source

    text = "\n".join(one.source for one in core.cells)
    sections = re.findall(rf"^## ({number}\.\d+)", text, re.MULTILINE)
    prose = "\n".join(one.source for one in core.cells if one.cell_type == "markdown")
    cited = re.findall(rf"(?:^|\b[a-z]+) ({number}\.\d+)\b", prose.replace("extension's ", "#"))
    assert set(cited) <= set(sections)
    page = (sandbox.REPOSITORY_ROOT / "chapters" / "reference" / "assignments.md").read_text(
        "utf-8"
    )
    assert f"| {', '.join(sections)} | {points} | {hours} |" in page


def test_cells_pass_ruff(tmp_path):
    for number in source.NUMBERS:
        nbformat.write(load_master(number, SEED), tmp_path / f"{number}.ipynb")
    settings = ["--no-cache", "--config", 'builtins=["aspect", "calls"]']
    settings += ["--config", sandbox.REPOSITORY_ROOT / "pyproject.toml", tmp_path]
    for action in (["check"], ["format", "--diff"]):
        command = [sys.executable, "-m", "ruff", *action, *settings]
        process = subprocess.run(
            command, capture_output=True, text=True, cwd=sandbox.REPOSITORY_ROOT
        )
        assert process.returncode == 0, process.stdout + process.stderr


@each_assignment
def test_every_secret_cell_would_be_noticed_if_it_leaked(number):
    blank = build_blank(number)
    for one in load_master(number, SEED).cells:
        secret = source.get_cell_kind(one.id) in ("task", "hidden", "answer")
        assert bool(confidential.find_leaks(json.dumps(one, ensure_ascii=False))) == secret, one.id
        assert (one.source != find_cell(blank, one.id).source) == secret


def test_rubric_and_model_answer_are_parsed_as_data():
    answer = source.parse_written_answer(
        "**Answer 1.2** (3.5 points)\n\n=== BEGIN SOLUTION ===\n\nSee above.\n\n"
        "*Rubric.* Mark against the figure.\n\n"
        "- (a) the ratio 1: 2\n- (b) a line that\n  wraps: 1.5\n\n=== END SOLUTION ==="
    )
    items = (
        source.RubricItem("(a) the ratio 1", 2),
        source.RubricItem("(b) a line that\n  wraps", 1.5),
    )
    assert answer == source.WrittenAnswer("See above.", items, "Mark against the figure.")


def test_task_warns_that_its_hidden_test_replaces_the_solver():
    texts = [cell.source for cell in source.load_assignment(2, source.PUBLIC_SEED).cells]
    assert any("Do not assert the identity" in text and "inexact solver" in text for text in texts)
