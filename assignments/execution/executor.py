"""Mark a notebook's code, with follow-through, and cache the outcomes."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import distributions
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import rvmlib

from .. import CourseError
from ..source import get_cell_kind, get_task_name
from ..submissions.submission import Cell
from .harness import Harness
from .outcome import Outcome
from .process import LaunchOptions, StudentProcess

FOLLOW_THROUGH_NOTE = (
    "Marked on a second run, with the model's earlier tasks in place of yours. "
    "Any output below is from the first run.\n"
)
MIN_FREE_BYTES = 2**20

type Code = dict[str, str]  # each cell's text, by name and in order
type Outcomes = dict[str, Outcome]


@dataclass(frozen=True)
class Executor:
    """Runs the notebooks of one assignment. The calling process is the trusted one."""

    model_cells: list[Cell]
    points: dict[str, float]
    options: LaunchOptions
    cache_directory: Path
    shared_process: StudentProcess | None = None  # saves start-up time; only for trusted code

    def run_notebook(self, cells: list[Cell]) -> Outcomes:
        """Return the outcome of each code cell. A run with no transient error is cached."""
        code, model = _extract_code(cells), _extract_code(self.model_cells)
        key = hashlib.sha256(json.dumps([code, model, _hash_environment()]).encode()).hexdigest()
        cache_file = self.cache_directory / f"{key}.json"
        with suppress(OSError, ValueError):
            cached = json.loads(cache_file.read_bytes())
            return {name: Outcome(**fields) for name, fields in cached.items()}
        first_run = self._run_code(code)
        second_run = self._run_code(self._build_follow_through(code, model, first_run))
        outcomes = dict(first_run)
        for name, own in first_run.items():
            if self._compute_mark(name, second_run.get(name, own)) > self._compute_mark(name, own):
                # The second run's output is dropped, since it could show the model's code.
                output = replace(own, text=FOLLOW_THROUGH_NOTE + own.text)
                outcomes[name] = replace(second_run[name].copy_output(output), follow_through=True)
        if not any(outcome.transient for outcome in [*first_run.values(), *second_run.values()]):
            self.cache_directory.mkdir(parents=True, exist_ok=True)
            cache_file.write_text(json.dumps({name: asdict(one) for name, one in outcomes.items()}))
        return outcomes

    def verify_model(self, title: str, *, use_cache: bool) -> Outcomes:
        """Return the model solution's outcomes. Raise CourseError unless it earns full marks."""
        cells, subject = self.model_cells, f"{title}: the model solution"
        outcomes = self.run_notebook(cells) if use_cache else self._run_code(_extract_code(cells))
        for name, outcome in outcomes.items():
            if outcome.error:
                reasons = [f"{aspect}: {text}" for aspect, _, text in outcome.aspects if text]
                details = "\n".join([*reasons, outcome.message]).strip()
                raise CourseError(f"{subject} fails in {name} with {outcome.error}.\n{details}")
            total = round(sum(points for _, points, _ in outcome.aspects), 6)
            if outcome.aspects and total != (points := self.points[name]):
                raise CourseError(f"{name} is worth {points:g} points, but its aspects {total:g}")
        return outcomes

    def _run_code(self, code: Code) -> Outcomes:
        """Run the cells in order, in one student's process.

        The student's own cells between a check and its hidden test may fix the task, or overwrite
        its result. So that test runs before and after them, and the better outcome counts.
        """
        outcomes: Outcomes = {}
        shared = self.shared_process
        with nullcontext(shared) if shared else open_process(self.options) as process:
            process.clear_namespace()
            harness = Harness(process)
            for name, next_name in pairwise([*code, ""]):
                outcome = harness.run_cell(name, code[name])
                candidates = outcome, outcomes.pop(name, outcome)
                outcomes[name] = max(candidates, key=lambda one: self._compute_mark(name, one))
                hidden = name.replace("check", "hidden")
                if hidden != name and hidden in code and get_cell_kind(next_name) == "extra":
                    outcomes[hidden] = harness.run_cell(hidden, code[hidden])
        return outcomes

    def _compute_mark(self, name: str, outcome: Outcome) -> float:
        return outcome.compute_mark(self.points.get(name, 0))

    def _build_follow_through(self, code: Code, model: Code, outcomes: Outcomes) -> Code:
        """Return the cells of a second run, in which the model's task follows each hidden test.

        It repeats the tests that failed after an earlier task had, so a mistake costs marks once.
        """
        failed = [name for name in code if name in self.points and outcomes[name].error]
        pending = [name for name in failed if get_task_name(name) != get_task_name(failed[0])]
        cells: Code = {}
        for name, text in code.items():
            if not pending:
                break
            kind, task = get_cell_kind(name), get_task_name(name)
            if name in pending:
                pending.remove(name)
                cells[name] = text
            elif kind in ("given", "task") or (kind == "extra" and not outcomes[name].transient):
                cells[name] = text
            if pending and kind == "hidden" and task in model:
                cells[f"model-{task}"] = model[task]
        return cells


@contextmanager
def open_process(options: LaunchOptions) -> Iterator[StudentProcess]:
    """Yield a student's process in a temporary home. Raise CourseError if the disk is full."""
    _require_disk_space()
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as home,
        chdir(home),  # a Given cell may write files
        closing(StudentProcess(options, Path(home))) as process,
    ):
        try:
            yield process
        finally:  # a full disk also explains any other error
            _require_disk_space()


def _require_disk_space() -> None:
    if shutil.disk_usage(gettempdir()).free < MIN_FREE_BYTES:
        raise CourseError(f"the disk of {gettempdir()} is full: free some space, or set TMPDIR")


def _extract_code(cells: list[Cell]) -> Code:
    return {cell.name: cell.text for cell in cells if cell.is_code}


@cache
def _hash_environment() -> str:
    """Return a digest of the packages and the source files that an outcome depends on."""
    files = [*Path(__file__).parent.rglob("*.py"), *Path(rvmlib.__file__).parent.rglob("*.py")]
    packages = sorted(f"{package.name} {package.version}" for package in distributions())
    texts = [*packages, *(file.read_text() for file in sorted(files))]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
