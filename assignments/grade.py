"""Grade a directory or zip of submissions: ``python -m assignments.grade``."""

from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from . import CourseError, command, source
from .execution.batch import run_submissions
from .gradebook.database import Settings, locate_gradebook, open_gradebook
from .gradebook.matching import RENAMED_HEADING, match_students
from .gradebook.migration import load_json_files
from .gradebook.record import GradedSubmission, compute_student_id
from .gradebook.sheet import Sheet
from .gradebook.update import update_gradebook
from .reports import print_grading_summary
from .submissions.collect import collect_submission, find_attachments
from .submissions.files import StudentFiles, find_student_files
from .submissions.settings import check_template, infer_settings
from .submissions.submission import Template
lazy from .views import write_views
lazy from .web.feedback import write_marking_guide
lazy from .web.notebook import MODEL, save_notebook


def grade_download(options: Namespace, temporary_directory: Path) -> None:
    """Validate every input, run the notebooks, and write the results."""
    download = options.submissions.resolve()
    directory = _resolve_output_directory(download, options.out)
    students = find_student_files(download, temporary_directory)
    settings = _resolve_settings(directory, options, students)
    template = Template(settings.assignment, settings.seed, settings.core)
    settings.points = template.points
    if options.roster:
        settings.roster_path = str(options.roster)
        settings.roster_text = options.roster.read_text("utf-8", errors="surrogateescape")
    roster = settings.parse_roster()
    roster_flags = _apply_roster(roster, students) if roster else {}
    graded = {
        name: GradedSubmission(name, s.identifiers, "roster" if s.is_from_roster else "download")
        for name, s in students.items()
    }
    with open_gradebook(directory, dry_run=True) as gradebook:  # fail before the slow step
        update_gradebook(gradebook, settings, graded, bool(options.roster))
    submissions = {name: collect_submission(s.files, template) for name, s in students.items()}
    check_template(template, list(submissions.values()))
    for name, flag in roster_flags.items():
        submissions[name].flags.append(flag)

    private_directories = [download, directory, temporary_directory]
    limits = options.timeout, options.jobs, not options.no_sandbox
    model, results = run_submissions(
        submissions, template, private_directories, directory / "cache", *limits
    )
    save_notebook(directory, model, [], written_answers=template.written_answers)
    for result in results:
        attachments = find_attachments(students[result.student].files)
        submission = graded[result.student]
        submission.add_result(result, attachments)
        save_notebook(directory, result, attachments.values(), fingerprints=submission.fingerprints)
    with open_gradebook(directory) as gradebook:
        notices = update_gradebook(gradebook, settings, graded, bool(options.roster))
        write_views(gradebook)
    student_ids = tuple(map(compute_student_id, [MODEL, *students]))
    for path in (directory / "scripts").glob("s??????????[.-]*"):
        if not path.name.startswith(student_ids):
            path.unlink()
    write_marking_guide(directory, settings.assignment, settings.seed)
    for heading, names in notices.items():
        command.print_name_list(heading, names)
    print_grading_summary(gradebook)


def _resolve_output_directory(download: Path, out: Path | None) -> Path:
    directory = (out or locate_gradebook(download)).resolve()
    if directory == download and not out:
        raise CourseError(f"{directory} is a gradebook: name the submissions themselves")
    if directory.is_relative_to(download):
        raise CourseError("--out must lie outside the folder of submissions")
    if "_build" in directory.parts:
        raise CourseError(f"{directory} is under _build, which gets deleted: choose another --out")
    return directory


def _resolve_settings(
    directory: Path, options: Namespace, students: dict[str, StudentFiles]
) -> Settings:
    """Take each setting from ``options``, or else from the gradebook or most notebooks."""
    with open_gradebook(directory, dry_run=True) as gradebook:
        load_json_files(gradebook)
    stored = gradebook.settings
    if not stored.assignment:
        return Settings(*infer_settings(options, students))
    seed = stored.seed if options.seed is None else options.seed
    core = stored.core if options.core is None else options.core
    return replace(stored, assignment=options.assignment or stored.assignment, seed=seed, core=core)


def _apply_roster(roster: Sheet, students: dict[str, StudentFiles]) -> dict[str, tuple[str, str]]:
    """Add the absentees to ``students``. Return the flag of each who is unlisted or late."""
    matches = match_students(roster, {name: s.identifiers for name, s in students.items()})
    command.print_name_list(RENAMED_HEADING, matches.renamed)
    flags = {name: ("not-on-roster", name) for name in students if name not in matches.rows}
    for name, rows in matches.rows.items():
        if any(roster.participants[index].owner.is_late for index in rows):
            flags[name] = ("late", "in the worksheet")
    for name, identifiers in matches.absentees.items():
        students.setdefault(name, StudentFiles(identifiers, is_from_roster=True))
    return flags


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"must be a positive whole number, not {text!r}")
    return int(text)


def main(arguments: list[str] | None = None) -> None:
    parser = command.create_parser("grade", "Write grades.csv, marks.csv and a feedback page each.")
    add, positive = parser.add_argument, _parse_positive_integer
    add("submissions", type=Path, help="a Canvas or Moodle download, or a NAME.ipynb or NAME/ each")
    add("--assignment", type=int, choices=source.NUMBERS, help="default: that of most notebooks")
    add("--seed", type=source.parse_seed, help="the course seed (default: that of most notebooks)")
    add("--core", action=BooleanOptionalAction, help="the core alone (default: as most notebooks)")
    add("--out", type=Path, help="the gradebook's folder (default: SUBMISSIONS-graded)")
    add("--roster", type=Path, help="the course system's exported sheet, or a name on each line")
    add("--timeout", type=positive, default=30, help="CPU seconds for one cell (default: 30)")
    add("--jobs", type=positive, default=2, help="notebooks run at once (default: 2)")
    add("--no-sandbox", action="store_true", help="let submissions read and change your files")
    with TemporaryDirectory() as directory:
        command.run_command(
            lambda options: grade_download(options, Path(directory)), parser, arguments
        )


if __name__ == "__main__":
    main()
