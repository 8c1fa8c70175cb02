"""The ``--nbgrader`` export, in stock nbgrader with nothing of the repository but rvmlib."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import nbformat
import pytest
from course_helpers import find_cell, write_files
from nbgrader.api import Gradebook

from assignments import release, source
from tests import confidential

pytestmark = pytest.mark.slow
NAMES = [f"assignment-{number}{suffix}" for number in source.NUMBERS for suffix in ("", "-core")]
# One kernel for each notebook is the cost, so one process runs all the commands.
RUN_NBGRADER = """
import sys
from importlib.util import find_spec
from nbgrader.apps import NbGraderAPI
assert not find_spec("assignments") and not find_spec("bookcore")
api = NbGraderAPI()
for arguments in sys.argv[2:]:
    result = getattr(api, sys.argv[1])(*arguments.split())
    assert result["success"], result
"""


def run_nbgrader(directory, command, *arguments):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(directory),
        "OPENBLAS_NUM_THREADS": "1",
        "MPLCONFIGDIR": matplotlib.get_cachedir(),
    }
    command = [sys.executable, "-c", RUN_NBGRADER, command, *arguments]
    subprocess.run(command, cwd=directory, env=environment, check=True)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Grade the model and a blank notebook for every export, and one partly wrong notebook."""
    root = tmp_path_factory.mktemp("nbgrader")
    release.main(["--nbgrader", "--out", str(root)])
    # Formatting IPython's full tracebacks would be most of a blank notebook's time.
    write_files(
        root, {".ipython/profile_default/ipython_config.py": "c.InteractiveShell.xmode = 'Minimal'"}
    )
    run_nbgrader(root, "generate_assignment", *NAMES)
    for name in NAMES:
        shutil.copytree(root / "release" / name, root / "submitted" / "blank" / name)
        notebook = nbformat.read(root / "release" / name / f"{name}.ipynb", 4)
        for cell in nbformat.read(root / "source" / name / f"{name}.ipynb", 4).cells:
            if source.get_cell_kind(cell.id) == "task":
                find_cell(notebook, cell.id).source = cell.source
        write_submission(root, "model", name, notebook)
        if name == "assignment-1-core":
            task = find_cell(notebook, "task-1-6")
            task.source = task.source.replace("return scores", "lam *= 2\n    return scores")
            task.source += "\nnp.seterr(all='raise')"
            write_submission(root, "partial", name, notebook)
    submissions = [f"{path.name} {path.parent.name}" for path in root.glob("submitted/*/*")]
    run_nbgrader(root, "autograde", *submissions)
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        scores = {
            (name, one.student.id): (one.code_score, one.max_code_score)
            for name in NAMES
            for one in gradebook.assignment_submissions(name)
        }
    return SimpleNamespace(root=root, scores=scores)


def write_submission(root, student, name, notebook):
    directory = root / "submitted" / student / name
    directory.mkdir(parents=True)
    nbformat.write(notebook, directory / f"{name}.ipynb")


@pytest.mark.parametrize("name", NAMES)
def test_model_earns_all_code_points_and_blank_none(course, name):
    score, maximum = course.scores[name, "model"]
    assert score == maximum and (maximum == 50) != name.endswith("core")
    assert course.scores[name, "blank"] == (0, maximum)


def test_failed_aspect_costs_only_its_points(course):
    score, maximum = course.scores["assignment-1-core", "partial"]
    assert score == maximum - 1


@pytest.mark.parametrize("name", NAMES)
def test_handout_holds_nothing_secret(course, name):
    text = (course.root / "release" / name / f"{name}.ipynb").read_text()
    assert confidential.find_leaks(text) == []
    assert not any(word in text for word in ("Rubric", "SOLUTION", "HIDDEN", "aspect("))
