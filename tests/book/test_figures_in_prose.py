"""A figure that prose repeats agrees with the table or the constant that it comes from."""

import re
from statistics import median

from rvmlib import fitting
from tests.paths import CHAPTERS, ROOT

REFERENCE = ROOT / "chapters" / "reference"


def read_normalised_text(path):
    return " ".join(path.read_text().split())


def read_measured_table(name):
    """Return the rows of a table of the performance page, as dictionaries."""
    text = (REFERENCE / "measured" / f"{name}.md").read_text()
    header, _, *rows = (re.split(r" *\| *", line)[1:-1] for line in text.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def parse_number(cell):
    return float(cell.rstrip("×").replace(",", ""))


def format_speed_range(cells):
    values = [parse_number(cell) for cell in cells]
    return f"{min(values):g} to {max(values):g} times as fast"


def test_the_readme_gives_the_measured_ratios():
    fits = [
        row["faster peer / rvmlib"]
        for row in read_measured_table("fit")
        if parse_number(row["m"]) >= 200
    ]
    refits = [row["refits / rvmlib"] for row in read_measured_table("leave-one-out")]
    (grading,) = filter(None, (row["against nbgrader"] for row in read_measured_table("grading")))
    readme = read_normalised_text(ROOT / "README.md")
    assert (
        f"{format_speed_range(fits)} as the faster of fastrvm and dlib, from 200 points up"
        in readme
    )
    assert f"{format_speed_range(refits)} as refits" in readme
    assert f"{parse_number(grading):g} times as fast as nbgrader" in readme
    (speedup,) = filter(None, (row["SVC / RVM"] for row in read_measured_table("scale")))
    assert f"100,000 rows it is {parse_number(speedup):g} times as fast" in readme
    assert f"Over {read_measured_table('svc')[-1]['count']} tables" in readme


def test_exact_leave_one_out_takes_about_two_certificates():
    rows = read_measured_table("leave-one-out")
    ratios = [
        parse_number(row["rvmlib (ms)"]) / parse_number(row["certificate (ms)"]) for row in rows
    ]
    assert round(median(ratios)) == 2
    assert "about twice as long" in read_normalised_text(ROOT / "chapters" / "welcome.md")


def test_the_stated_limits_and_counts_are_the_real_ones():
    readme, page = (
        read_normalised_text(ROOT / "README.md"),
        read_normalised_text(REFERENCE / "rvmlib.md"),
    )
    assert f"The {len(CHAPTERS)} chapters" in readme
    assert f"up to {fitting.MAX_ROWS:,} rows" in readme
    assert f"| {fitting.MAX_ROWS:,} |" in page and f"| {fitting.MAX_ACTIVE_COLUMNS:,} |" in page
    assert f"by default {fitting.fit.__wrapped__.__kwdefaults__['max_columns']} " in page
