"""Sum the assignments into a course table: ``python -m assignments.totals``."""

from argparse import Namespace
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from . import CourseError, command
from .filesystem import write_file_atomically
from .gradebook.database import Gradebook
from .gradebook.matching import match_students
from .gradebook.record import Record, format_mark
from .gradebook.table import encode_rows, escape_text
from .submissions.identifiers import Identifier, select_values
from .views import load_graded


def write_totals(options: Namespace) -> None:
    """Write a row for each student, and list those whose sum is incomplete."""
    gradebooks = sorted(map(load_graded, options.submissions), key=lambda g: g.settings.assignment)
    classes = {f"assignment-{g.settings.assignment}": _list_students(g) for g in gradebooks}
    if len(classes) < len(gradebooks):
        raise CourseError("two of these gradebooks are of the same assignment")
    without_roster = {
        title for title, g in zip(classes, gradebooks, strict=True) if not g.settings.roster_path
    }
    counts = [Counter(map(_get_course_identifier, records)) for records in classes.values()]
    namesakes = {key for count in counts for key in count if count[key] > 1}
    students: dict[Identifier, dict[str, Record]] = defaultdict(dict)
    for title, records in classes.items():
        for record in records:
            key = _get_course_identifier(record)
            key = Identifier("name", record.student) if key in namesakes else key
            students[key][title] = record

    out_of = format_mark(sum(gradebook.settings.maximum for gradebook in gradebooks))
    rows = []
    incomplete: list[str] = []
    given_zero: list[str] = []
    for key, records_by_title in students.items():
        record = list(records_by_title.values())[-1]
        name = key.value if key.kind == "name" else record.student
        is_zero = options.absent_zero and _get_course_identifier(record) not in namesakes
        if is_zero and (titles := sorted(without_roster - records_by_title.keys())):
            raise CourseError(
                f"{name} is not in {titles[0]}, but may be in one of its teams or groups. For "
                "--absent-zero, grade it again with --roster, which records any teams' members."
            )
        marks: dict[str, float | None] = dict.fromkeys(classes, 0 if is_zero else None)
        marks |= {title: record.total for title, record in records_by_title.items()}
        notes = "; ".join(
            f"{title} {'has no total yet' if title in records_by_title else 'has no such student'}"
            for title, mark in marks.items()
            if mark is None or title not in records_by_title
        )
        for title, record in records_by_title.items():
            if is_zero and record.total is None and record.submission.origin == "roster":
                marks[title] = 0
        total = None if None in marks.values() else sum(filter(None, marks.values()))
        if notes:
            (incomplete if total is None else given_zero).append(f"{name}: {notes}")
        numbers = {title: format_mark(mark) for title, mark in (marks | {"total": total}).items()}
        rows.append({"student": escape_text(name), **numbers, "out_of": out_of, "notes": notes})
    rows.sort(key=lambda row: row["student"])
    path = options.out or gradebooks[0].directory.with_name("course-totals.csv")
    write_file_atomically(path, encode_rows(list(rows[0]), rows))
    print(f"Wrote {path}, with a total for {len(rows) - len(incomplete)} of {len(rows)} students.")
    command.print_name_list("No total", sorted(incomplete))
    command.print_name_list("Given 0", sorted(given_zero))
    shared_names = sorted(key.value for key in namesakes)
    command.print_name_list("Names that two students share, kept apart by number", shared_names)


def _list_students(gradebook: Gradebook) -> list[Record]:
    """Return the records, with each team's replaced by a copy for each member on the roster."""
    records = {record.student: record for record in gradebook.list_records()}
    if not (roster := gradebook.settings.parse_roster()):
        return list(records.values())
    matches = match_students(roster, {n: r.submission.identifiers for n, r in records.items()})
    if teams := ", ".join(sorted(matches.groups & matches.ambiguous)):
        raise CourseError(f"{gradebook.directory}: the teams {teams} share members on the roster")
    students = [record for name, record in records.items() if name not in matches.groups]
    for team in matches.groups:
        for index in matches.rows[team]:
            member = roster.participants[index]
            submission = replace(
                records[team].submission,
                student=member.owner.student,
                identifiers=member.identifiers,
            )
            students.append(replace(records[team], submission=submission))
    return students


def _get_course_identifier(record: Record) -> Identifier:
    """Canvas's id holds for the whole course, but Moodle's only for one assignment."""
    identifiers = record.submission.identifiers
    if canvas_ids := select_values(identifiers, "canvas"):
        return Identifier("canvas", min(canvas_ids))
    has_number = select_values(identifiers, "moodle")
    return Identifier("name", record.student.rpartition("_")[0] if has_number else record.student)


def main(arguments: list[str] | None = None) -> None:
    parser = command.create_parser("totals", "Write every student's marks, with their sum.")
    add = parser.add_argument
    add("submissions", type=Path, nargs="+", help="what you graded, or the gradebooks' folders")
    add("--out", type=Path, help="the table (default: course-totals.csv, beside the gradebooks)")
    add("--absent-zero", action="store_true", help="count 0 where a student handed in nothing")
    command.run_command(write_totals, parser, arguments)


if __name__ == "__main__":
    main()
