"""Read an assignment's MyST source as an nbgrader notebook, with its solutions and hidden tests.

The first line of a cell says what it is, to the student and to this module alike:

    # Given 1.0: imports            code that is supplied
    # Task 1.1                      the student's code
    # Check 1.1 (1 point)           a visible test
    # Hidden 1.1 (4.5 points): …    a hidden test
    **Answer 1.2** (9 points)       a written answer

Its name, here ``given-1-0`` to ``answer-1-2``, is nbgrader's ``grade_id``. Gradebooks store these
names, so a name must keep its meaning. Any other cell is text. A section whose title ends in
"(extension)" is left out of the assignment's core.
"""

import re
from argparse import ArgumentTypeError
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

# These are slow to import, and the grader's worker processes do not use them.
lazy import jupytext
lazy import nbformat
lazy from nbformat import NotebookNode
lazy from nbgrader import preprocessors
lazy from nbgrader.utils import compute_checksum

from bookcore import numbering

from . import CourseError

SOURCE_DIRECTORY = Path(__file__).parent / "sources"
NUMBERS = (1, 2, 3, 4)
PUBLIC_SEED = 2007
INCLUDES = {"HOW TO WORK": "how-to-work.md", "CHECK HELPERS": "check-helpers.txt"}
GRADED_KINDS = ("check", "hidden", "answer")

HEADING = re.compile(
    r"(?:# |\*\*)(Given|Task|Check|Hidden|Answer) (\d+)\.(\d+)\b\**"
    r"(?: \((\d+(?:\.\d+)?) points?\))?(.*)"
)
#: Magics and imports, which a student may put above a cell's heading.
PREAMBLE = re.compile(r"\s*(?:(?:[%!]|import |from \S+ import ).*\s*)*")
SECRET_MARKERS = {"task": "SOLUTION", "answer": "SOLUTION", "hidden": "HIDDEN TESTS"}
#: What is left of a secret whose markers, or whose cell's heading, were mistyped.
SECRET_REMNANT = re.compile(
    r"^.*(?:\b(?:BEGIN|END|SOLUTION|HIDDEN)\b|\*Rubric\b|\bwith aspect\().*"
    r"|^ *(?i:(?:##+|=+) *(?:begin|end)[ _-]*(?:sol|hid)).*",
    re.MULTILINE,
)
RUBRIC = re.compile(
    r"^\*Rubric\.\*(?P<note>.*?)(?P<items>^[-*] .*?)(?=\n\n(?![-*] | )|\Z)", re.M | re.S
)
RUBRIC_ITEM = re.compile(r"^[-*] (.*?): (\d+(?:\.\d+)?) *$(?=\n+[-*] |\s*\Z)", re.M | re.S)
SEED_LINE = re.compile(r"^COURSE_SEED = (\d{1,20})$", re.MULTILINE)


@dataclass(frozen=True)
class RubricItem:
    """One line of a rubric. ``text`` is Markdown."""

    text: str
    points: float


@dataclass(frozen=True)
class WrittenAnswer:
    """The marker's data for an Answer cell. All text is Markdown."""

    model_answer: str
    rubric: tuple[RubricItem, ...]
    #: The text after ``*Rubric.*``. It declares that the answer is marked against the output of
    #: the preceding task, and is empty otherwise.
    output_note: str


def parse_written_answer(text: str) -> WrittenAnswer:
    """Split the source of an Answer cell into its model answer and its rubric."""
    body = re.sub(r"(?m)^[ #=]*(BEGIN|END) SOLUTION[ =]*$", "", text.partition("\n")[2]).strip()
    rubric = RUBRIC.search(body)
    if rubric is None:
        return WrittenAnswer(body, (), "")
    items = (
        RubricItem(item, float(points)) for item, points in RUBRIC_ITEM.findall(rubric["items"])
    )
    return WrittenAnswer(body.replace(rubric[0], "").strip(), tuple(items), rubric["note"].strip())


def parse_seed(text: str) -> int:
    """Parse a course seed from the command line."""
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ArgumentTypeError(f"a seed is a whole number of at most 9 digits, not {text!r}")
    return int(text)


def replace_seed(code: str, seed: int) -> str:
    """Return ``code`` with its course seed replaced."""
    return SEED_LINE.sub(f"COURSE_SEED = {seed}", code)


def parse_heading(text: str) -> tuple[str, str]:
    """Return the name in a cell's heading, and the rest of that line. Both are "" without one."""
    heading = HEADING.match(PREAMBLE.sub("", text, count=1))
    if heading is None:
        return "", ""
    return f"{heading[1].lower()}-{heading[2]}-{heading[3]}", heading[5].strip()


def get_cell_kind(name: str) -> str:
    """Return the prefix of a cell's name: given, task, check, hidden, answer, text or extra."""
    return name.partition("-")[0]


def get_task_name(test_name: str) -> str:
    """Return the name of the task that a Check or Hidden cell tests."""
    return "task-" + test_name.partition("-")[2]


def collect_points(notebook: NotebookNode) -> dict[str, float]:
    """Return the points of each test and written answer, by name and in order."""
    graded = (cell for cell in notebook.cells if cell.metadata.nbgrader.grade)
    return {cell.id: cell.metadata.nbgrader.points for cell in graded}


def get_source_path(number: int) -> Path:
    """Return the path of an assignment's source."""
    return SOURCE_DIRECTORY / f"assignment-{number}.md"


def load_assignment(number: int, seed: int) -> NotebookNode:
    """Return the lecturer's notebook. Raise CourseError if a cell could leak or be mismarked."""
    text = get_source_path(number).read_text()
    for placeholder, file_name in INCLUDES.items():
        if placeholder in text:
            text = text.replace(placeholder, (SOURCE_DIRECTORY / file_name).read_text().strip())
    try:
        text = numbering.resolve_references(text, _collect_targets(), numbering.format_plain_link)
        notebook: NotebookNode = jupytext.reads(text, "md:myst")
        for index, cell in enumerate(notebook.cells):
            cell.source = replace_seed(cell.source, seed)
            cell.id = parse_heading(cell.source)[0] or f"text-{number}-{index}"
            cell.metadata = {"nbgrader": _build_metadata(cell)}
            if problem := _find_problem(cell, [other.id for other in notebook.cells[:index]]):
                raise ValueError(f"the cell that begins {cell.source.splitlines()[0]!r} {problem}")
    except ValueError as error:
        raise CourseError(f"{get_source_path(number)}: {error}") from error
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    return notebook


_collect_targets = cache(numbering.collect_targets)


def _build_metadata(cell: NotebookNode) -> dict[str, Any]:
    editable = get_cell_kind(cell.id) in ("task", "answer")
    metadata = {
        "schema_version": 3,
        "grade_id": cell.id,
        "grade": get_cell_kind(cell.id) in GRADED_KINDS,
        "solution": editable,
        "locked": not editable,
        "task": False,
    }
    if (heading := HEADING.match(cell.source)) and heading[4]:
        metadata["points"] = float(heading[4]) if "." in heading[4] else int(heading[4])
    return metadata


def _find_problem(cell: NotebookNode, earlier_names: list[str]) -> str | None:
    """Return the reason why a cell could leak a secret or be mismarked, or None."""
    kind, (_, _, body) = get_cell_kind(cell.id), cell.source.partition("\n")
    if (cell.cell_type == "code") == (kind in ("text", "answer")):
        return "must be a code cell headed Given, Task, Check or Hidden, or else Markdown"
    if cell.id in earlier_names:
        return "has the heading of an earlier cell"
    if (is_graded := kind in GRADED_KINDS) != ("points" in cell.metadata.nbgrader):
        return "needs its points, as in (4.5 points)" if is_graded else "cannot have points"
    if inner := next(filter(HEADING.match, body.splitlines()), None):
        return f"runs on into {inner!r}, which needs a cell of its own"
    public = cell.source
    if kind in SECRET_MARKERS:
        begin, end = (f"{word} {SECRET_MARKERS[kind]}" for word in ("BEGIN", "END"))
        region = rf"^[ #=]*{begin}[ =]*\n(?:(?!{begin}|{end}).)*?^[ #=]*{end}[ =]*$"
        public, region_count = re.subn(region, "", body, flags=re.MULTILINE | re.DOTALL)
        if not region_count or (kind != "task" and public.strip()):
            content = "its solution" if kind == "task" else "all but its first line"
            return f"must have {content} between the lines {begin} and {end}"
    if remnant := SECRET_REMNANT.search(public):
        return f"would show students the line {remnant[0].strip()!r}"
    if kind == "answer" and (rubric := parse_written_answer(cell.source).rubric):
        total = round(sum(item.points for item in rubric), 6)
        if total != cell.metadata.nbgrader.points:
            return f"has a rubric that adds up to {total:g}"
    return None


def find_extension_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the cells that are not in an assignment's core."""
    cells, in_extension = [], False
    for cell in notebook.cells:
        if get_cell_kind(cell.id) == "text" and cell.source.startswith("## "):
            in_extension = cell.source.splitlines()[0].strip().endswith("(extension)")
        if in_extension:
            cells.append(cell)
    return cells


def build_student_version(master: NotebookNode) -> NotebookNode:
    """Return a copy without the solutions, hidden tests, model answers and rubrics."""
    notebook = deepcopy(master)
    for step in (
        preprocessors.LockCells,
        preprocessors.ClearSolutions,
        preprocessors.ClearHiddenTests,
        preprocessors.ComputeChecksums,
        preprocessors.CheckCellMetadata,
    ):
        notebook, _ = step().preprocess(notebook, {})
    return notebook


def matches_checksum(cell: dict[str, Any]) -> bool:
    """Return whether a cell of an .ipynb file is as any release handed it out."""
    try:
        node = nbformat.from_dict(cell | {"source": "".join(cell["source"])})
        return bool(node.metadata.nbgrader.checksum == compute_checksum(node))
    except AttributeError, KeyError, TypeError, ValueError:
        return False
