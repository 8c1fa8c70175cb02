"""The marking page and the gradebook, for classes of 30 and 300. No notebook is run."""

import tracemalloc
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from assignments import source
from assignments.submissions.submission import Template
from tests.course.gradebook_helpers import (
    Course,
    build_zip,
    grade_without_running,
    start_marking_server,
)
from tests.programs import launch_chromium

ENTRY_COUNT = 20
READING_MILLISECONDS = 1000  # that the marker spends on each answer
# A mark and Enter together, until the server has written the one and the next answer is painted.
ENTER_MARK_SCRIPT = """async () => {
  const ids = ["mark", "position", "status"];
  const [mark, position, status] = ids.map((id) => document.getElementById(id));
  const [before, start] = [position.textContent, performance.now()];
  mark.value = "7";
  mark.dispatchEvent(new Event("input"));
  mark.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (position.textContent === before || status.textContent !== "All saved");
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def measure_marking():
    rows = [
        [
            "students",
            "unzip, read and write pages (s)",
            "its peak memory (MB)",
            "mark saved and next answer shown: median (ms)",
            f"slowest of {ENTRY_COUNT} (ms)",
        ]
    ]
    for student_count in (30, 300):
        with TemporaryDirectory() as directory:
            download = Path(directory) / "class.zip"
            notebooks = enumerate(generate_notebooks(4, 52817, student_count), start=1)
            download.write_bytes(
                build_zip({f"name_{n}_{n}_hw.ipynb": notebook for n, notebook in notebooks})
            )
            start = perf_counter()
            grade_without_running(download)
            seconds = perf_counter() - start
            tracemalloc.start()
            grade_without_running(download)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            mark_later_questions(Course(download.parent, download.stem))
            times = measure_entries(download)
        rows.append(
            [
                student_count,
                f"{seconds:.1f}",
                *map(round, (peak / 2**20, median(times), max(times))),
            ]
        )
    return rows


def mark_later_questions(course):
    """Leave only the first question unmarked: a save is slowest in a nearly full gradebook."""
    rows = course.read_marks()
    entry = {"mark": "1", "comment": "The second step needs its reason."}
    course.save_marks(
        [row if row["question"] == rows[0]["question"] else row | entry for row in rows]
    )


def measure_entries(download):
    with start_marking_server(download) as (_, url), launch_chromium() as browser:
        page, times = browser.new_page(), []
        page.goto(url)
        page.wait_for_selector("article.current")
        for _ in range(ENTRY_COUNT):
            page.wait_for_timeout(READING_MILLISECONDS)
            times.append(page.evaluate(ENTER_MARK_SCRIPT))
    return times


def generate_notebooks(number, seed, student_count):
    """Yield distinct notebooks whose answers are as long as the model's."""
    template = Template(number, seed)
    for student in range(student_count):
        cells = []
        for model, handout in zip(template.model_cells, template.handout_cells, strict=True):
            text = (
                model if source.get_cell_kind(model.name) in ("task", "answer") else handout
            ).text
            text = text.replace("=== BEGIN SOLUTION ===", f"Let $k = {student}$.")
            cell_type = "code" if model.is_code else "markdown"
            cells.append({"cell_type": cell_type, "source": text.partition("*Rubric.*")[0]})
        yield {"cells": cells}
