"""Build submissions, run the grader, and read what it wrote."""

import csv
import json
import tempfile
from copy import deepcopy
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

from nbformat.v4 import new_code_cell

from assignments import grade, source
from assignments.execution.harness import Harness
from assignments.execution.process import LaunchOptions, StudentProcess
from assignments.source import build_student_version
from tests.course.gradebook_helpers import run_command

SEED = 4711
load_master = cache(source.load_assignment)


def build_blank(number=2, seed=SEED):
    return build_student_version(load_master(number, seed))


def build_solved(number=2, seed=SEED):
    """Return the student's notebook with the model's code, and prose of its own."""
    notebook = build_blank(number, seed)
    for cell, model in zip(notebook.cells, load_master(number, seed).cells, strict=True):
        if source.get_cell_kind(model.id) == "task":
            cell.source = model.source
        cell.source = cell.source.replace("YOUR ANSWER HERE", r"Since $\ell'' \ge 0$, it holds.")
    return notebook


def find_cell(notebook, name):
    return next(one for one in notebook.cells if one.id == name)


def build_with_code(code, after="given-2-0"):
    """Return a solved notebook with one more code cell."""
    notebook = build_solved()
    notebook.cells.insert(notebook.cells.index(find_cell(notebook, after)) + 1, new_code_cell(code))
    return notebook


def build_with_source(name, text):
    notebook = build_solved()
    find_cell(notebook, name).source = text
    return notebook


def build_without(*names):
    notebook = build_solved()
    notebook.cells = [one for one in notebook.cells if one.id not in names]
    return notebook


def strip_metadata(notebook):
    """Return the notebook without metadata or ids, and with Windows line endings."""
    cells = [
        {"cell_type": one.cell_type, "source": one.source.replace("\n", "\r\n").splitlines(True)}
        for one in deepcopy(notebook).cells
    ]
    return {"cells": cells, "metadata": {"kernelspec": {"name": "conda-base"}}, "nbformat": 4}


def write_files(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    return directory


def run_grader(*arguments):
    return run_command(grade, *arguments)


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


class Page(HTMLParser):
    """The text and the tags of an HTML page."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(html)

    def handle_data(self, data):
        if not self.cdata_elem:  # inside a script or a style
            self.text += data

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))


@cache
def get_shared_process():
    """Return one unsandboxed student's process for all tests. It exits when its stdin closes."""
    process = StudentProcess(LaunchOptions([], cpu_seconds=600), Path(tempfile.gettempdir()))
    process.start()
    # Clearing the namespace collects garbage, which would scan these modules for every test.
    process.run_cell("import gc, matplotlib.pyplot, rvmlib, scipy.optimize; gc.freeze()")
    return process


def start_harness(number, seed=SEED, experiment=False):
    """Return a harness that has run the model's Given and Task cells."""
    process = get_shared_process()
    process.clear_namespace()
    harness = Harness(process)
    for cell in select_model_cells(number, seed, experiment):
        outcome = harness.run_cell(cell.id, cell.source)
        assert not outcome.error, outcome.message
    return harness


def run_test(harness, cell):
    """Run a Check or Hidden cell only in the trusted process, which decides its mark."""
    return harness.run_cell("hidden", cell.source)


def select_model_cells(number, seed, experiment):
    cells = load_master(number, seed).cells
    cells = [cell for cell in cells if source.get_cell_kind(cell.id) in ("given", "task")]
    return cells if experiment else cells[:-1]


@cache
def build_model_namespace(number, seed=SEED):
    """Return the variables after the model's Given and Task cells have run in this process."""
    namespace = {}
    for cell in select_model_cells(number, seed, experiment=True):
        exec(cell.source, namespace)
    return namespace
