"""The data that the marking page requests: the class, a question's guide, a student's answer."""

import re
from pathlib import Path
from typing import Any

from ..gradebook.database import Gradebook
from ..gradebook.marks_file import needs_mark
from ..gradebook.record import ADJUSTMENT, TOTAL, Record, compute_student_id, select_with_extras
from ..source import get_cell_kind, get_task_name
from .markup import extract_macro_definitions, render_markdown, sanitise_html
from .notebook import MODEL, RenderedCell, load_notebook
from .pages import format_cell_names, render_fragment

MAX_INLINE_TEXT_BYTES = 200_000
TITLES = {TOTAL: "No notebook", ADJUSTMENT: "Adjustment"}


def build_overview(gradebook: Gradebook) -> dict[str, Any]:
    """Return every question, with its queue of students and their entries."""
    settings = gradebook.settings
    # Ordering by id shuffles the class, so that a position in the queue reveals no name.
    records = {compute_student_id(record.student): record for record in gradebook.list_records()}
    records = dict(sorted(records.items()))
    answers = [name for name in settings.points if get_cell_kind(name) == "answer"]
    questions = [
        {
            "name": name,
            "title": TITLES.get(name, format_cell_names(name)),
            "range": settings.get_mark_range(name),
            "isRequired": name in (*answers, TOTAL),
            "queue": queue,
        }
        for name in dict.fromkeys([*answers, TOTAL, ADJUSTMENT, *settings.points])
        if (queue := _build_queue(records, name))
    ]
    return {"names": {key: records[key].student for key in records}, "questions": questions}


def build_guide(directory: Path, question: str) -> dict[str, Any]:
    """Return the rubric of ``question``, and its text and model answer as HTML."""
    model = load_notebook(directory, MODEL)
    answer, cells = model.written_answers.get(question), _slice_cells(model.cells, question)
    output_cells = _select_output_cells(cells)
    html = render_fragment(
        "guide.html", question=question, answer=answer, cells=cells, output_cells=output_cells
    )
    items = answer["rubric"] if answer else []
    return {
        "html": html,
        "rubric": [item | {"html": render_markdown(item["text"])} for item in items],
    }


def build_answer(directory: Path, record: Record, question: str) -> dict[str, Any]:
    """Return the work of one student for ``question``."""
    notebook = load_notebook(directory, record.student)
    answer = load_notebook(directory, MODEL).written_answers.get(question)
    earlier_cells = _slice_cells(notebook.cells, question)[:-1]
    cells = select_with_extras(notebook.cells, question)
    if cells and not answer:  # a test is shown after the task that it tests
        cells = [*select_with_extras(notebook.cells, get_task_name(question)), cells[0]]
    html = render_fragment(
        "answer.html",
        question=question,
        record=record,
        answer=answer,
        cells=cells,
        macro_definitions="".join(extract_macro_definitions(cell.html) for cell in earlier_cells),
        output_cells=_select_output_cells(earlier_cells),
        attachments=[
            (Path(name), original_name, _read_inline_text(directory / "scripts" / name))
            for name, original_name in notebook.attachments.items()
        ],
    )
    return {
        "html": html,
        "fingerprint": notebook.fingerprints.get(
            question, record.submission.get_fingerprint(question)
        ),
        "unadjustedTotal": record.unadjusted_total,
        "unmarkedCount": record.unmarked_count,
    }


def _build_queue(records: dict[str, Record], question: str) -> dict[str, Any]:
    return {
        student_id: {
            "entry": record.get_entry(question).get_form_values(),
            "automaticMark": record.submission.automatic_marks.get(question),
            "hasChanged": record.has_changed(question),
            "isLate": "late" in record.submission.flags,
        }
        for student_id, record in records.items()
        if question in (ADJUSTMENT, *record.submission.failures)
        or needs_mark(record, question)
        or record.is_reviewed(question)
    }


def _slice_cells(cells: list[RenderedCell], name: str) -> list[RenderedCell]:
    """Return the cells up to and including ``name``, or none if it is absent."""
    return next((cells[: i + 1] for i, cell in enumerate(cells) if cell.name == name), [])


def _select_output_cells(cells: list[RenderedCell]) -> list[RenderedCell]:
    """Return the last task of ``cells`` and the cells after it, other than hidden tests."""
    start = max((i for i, cell in enumerate(cells) if cell.kind == "task"), default=0)
    return [
        cell for cell in cells[start:] if cell.kind != "hidden" and (cell.output or cell.images)
    ]


def _read_inline_text(path: Path) -> str:
    """Return a short text file's content, sanitised if it is HTML, and otherwise ""."""
    is_text = path.suffix in (".html", ".txt", ".md", ".py")
    if not is_text or path.stat().st_size > MAX_INLINE_TEXT_BYTES:
        return ""
    text = path.read_text(errors="replace")
    if path.suffix != ".html":
        return text
    # Canvas heads a text entry with the student's name, which the class "name" hides.
    html = sanitise_html(re.sub(r"<title>[^<]*</title>", "", text))
    return html.replace("<h1>", '<h1 class="name">', 1)
