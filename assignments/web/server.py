"""The marking page's HTTP server. It holds no state: every request reads the database."""

import json
import secrets
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from tornado.web import Application, HTTPError, RequestHandler, StaticFileHandler

from .. import CourseError
from ..gradebook.database import Gradebook, open_gradebook
from ..gradebook.marks_file import import_marks
from ..gradebook.record import Record, compute_student_id, parse_mark
from ..views import write_views
from . import questions
from .notebook import load_notebook
from .pages import MARKING_ASSETS, render_page, warm_caches

MAX_COMMENT_LENGTH = 30_000  # a cell of Excel holds 32,767 characters


def create_application(directory: Path, tokens: Collection[str]) -> Application:
    """Serve ``directory`` under /TOKEN/, so that no other site or local user can reach it."""
    warm_caches()
    routes: list[Any] = [
        ("", PageHandler),
        ("class", OverviewHandler),
        (r"guide/([\w-]+)", GuideHandler),
        (r"answer/([\w-]+)/(\w+)", AnswerHandler),
        (r"entry/([\w-]+)/(\w+)", EntryHandler),
        (r"notebook/(\w+)", NotebookHandler),
        (r"file/(s\w{10}-\d+(?:\.\w+)?)", AttachmentHandler, {"path": directory / "scripts"}),
    ]
    routes = [(f"/[^/]*/{path}", *rest) for path, *rest in routes]
    return Application(routes, directory=directory, tokens=tokens, log_function=lambda _: None)


def save_entry(directory: Path, student_id: str, question: str, request: Any) -> dict[str, Any]:
    """Store ``request["entry"]``, unless the latest entry is no longer ``request["expected"]``."""
    with open_gradebook(directory) as gradebook:
        warning = _try_import_marks(gradebook)
        record = _find_record(gradebook, student_id)
        latest, values = record.get_entry(question), request["entry"]
        comment = values["comment"].replace("\r\n", "\n").encode(errors="replace").decode()
        if len(comment) > MAX_COMMENT_LENGTH:
            raise ValueError(f"the comment has more than {MAX_COMMENT_LENGTH:,} characters")
        entry = replace(
            latest,
            mark=parse_mark(values["mark"]),
            comment=comment,
            rubric=values["rubric"].strip(),
            fingerprint=request["fingerprint"].strip(),
            source="page",
            source_id=request["editId"],
        )
        is_conflict = entry != latest and latest.get_form_values() != request["expected"]
        if not is_conflict and (entry != latest or entry.fingerprint != latest.fingerprint):
            gradebook.add_entry(record.student, question, entry)
        write_views(gradebook)
    current = record.get_entry(question).get_form_values()
    return {"entry": current, "isConflict": is_conflict, "warning": warning}


def _try_import_marks(gradebook: Gradebook) -> str:
    """Return the error in marks.csv, if any. That must not stop the page from saving entries."""
    try:
        import_marks(gradebook)
    except CourseError as error:
        gradebook.discard_changes()
        return str(error)
    return ""


def _find_record(gradebook: Gradebook, student_id: str) -> Record:
    for name, current_name in gradebook.current_names.items():
        if compute_student_id(name) == student_id:
            return gradebook.get_record(current_name)
    raise CourseError(f"no student has the id {student_id}")


class BaseHandler(RequestHandler):
    """Checks the token, and reports errors as plain text."""

    def prepare(self) -> None:
        token = self.request.path.split("/")[1].encode()
        if not any(secrets.compare_digest(token, t.encode()) for t in self.settings["tokens"]):
            raise HTTPError(403)
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.directory: Path = self.settings["directory"]

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details["exc_info"][1]
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish("Use the address that make mark printed." if status_code == 403 else str(error))

    def log_exception(self, kind: Any, error: Any, traceback: Any) -> None:
        if not isinstance(error, CourseError | OSError | HTTPError):
            super().log_exception(kind, error, traceback)

    def load_record(self, student_id: str) -> Record:
        with open_gradebook(self.directory) as gradebook:
            return _find_record(gradebook, student_id)


class PageHandler(BaseHandler):
    def get(self) -> None:
        with open_gradebook(self.directory) as gradebook:
            title = f"Marking assignment {gradebook.settings.assignment}"
        self.write(
            render_page("marking.html", MARKING_ASSETS, title=title, max_length=MAX_COMMENT_LENGTH)
        )


class OverviewHandler(BaseHandler):
    def get(self) -> None:
        with open_gradebook(self.directory) as gradebook:
            warning = _try_import_marks(gradebook)
            write_views(gradebook)
        self.write(questions.build_overview(gradebook) | {"warning": warning})


class GuideHandler(BaseHandler):
    def get(self, question: str) -> None:
        self.write(questions.build_guide(self.directory, question))


class AnswerHandler(BaseHandler):
    def get(self, question: str, student_id: str) -> None:
        self.write(questions.build_answer(self.directory, self.load_record(student_id), question))


class EntryHandler(BaseHandler):
    def get(self, question: str, student_id: str) -> None:
        with open_gradebook(self.directory) as gradebook:
            entries = gradebook.load_history(_find_record(gradebook, student_id).student, question)
        self.write({"history": [vars(entry) | entry.get_form_values() for entry in entries]})

    def put(self, question: str, student_id: str) -> None:
        try:
            request = json.loads(self.request.body)
            self.write(save_entry(self.directory, student_id, question, request))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CourseError(f"this entry cannot be saved: {error}") from error


class NotebookHandler(BaseHandler):
    def get(self, student_id: str) -> None:
        record = self.load_record(student_id)
        cells = load_notebook(self.directory, record.student).cells
        self.write(render_page("notebook.html", title="Whole notebook", cells=cells, record=record))


class AttachmentHandler(BaseHandler, StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        """Forbid scripts. A PDF is exempt, since a sandbox blocks the browser's viewer."""
        if not path.endswith(".pdf"):
            policy = "sandbox; default-src 'none'; img-src 'self'"
            self.set_header("Content-Security-Policy", policy)
        self.set_header("Referrer-Policy", "no-referrer")
