"""Apply a grading run to the gradebook, within the caller's transaction."""

from .. import CourseError
from . import students
from .database import Gradebook, Settings
from .marks_file import STALE_ROWS_HEADING, import_marks
from .migration import load_json_files, upgrade_fingerprints
from .record import ADJUSTMENT, EMPTY_ENTRY, TOTAL, GradedSubmission, format_mark


def update_gradebook(
    gradebook: Gradebook, new: Settings, submissions: dict[str, GradedSubmission], has_roster: bool
) -> dict[str, list[str]]:
    """Store the settings and ``submissions``, and import marks.csv. Return lists to report."""
    version, settings = load_json_files(gradebook), gradebook.settings
    description = settings.describe()
    is_new_seed = settings.assignment and settings.seed != new.seed
    if settings.assignment not in (0, new.assignment):
        raise CourseError(f"{gradebook.directory} holds {description}: choose another --out")
    settings.assignment, settings.seed = new.assignment, new.seed
    settings.core, settings.points = new.core, new.points
    settings.roster_path, settings.roster_text = new.roster_path, new.roster_text
    # marks.csv was edited before this run, so its rows refer to the results that are stored.
    for name in submissions.keys() - gradebook.current_names.keys():
        gradebook.save_submission(submissions[name])
    stale_rows = import_marks(gradebook)
    old_totals = {record.student: record.total for record in gradebook.list_records()}
    students.save_students(gradebook, submissions)
    merges = students.merge_former_names(gradebook, submissions)
    for student, entries in gradebook.entries.items():
        for question, entry in entries.items():
            if is_new_seed and entry.mark is not None:
                raise CourseError(
                    f"{gradebook.directory} holds marks for {description}. For another seed, "
                    "choose another --out."
                )
            if entry != EMPTY_ENTRY and question not in (*new.points, TOTAL, ADJUSTMENT):
                raise CourseError(
                    f"{student} has an entry for {question}, which is not in {new.describe()}. "
                    "Empty that row of marks.csv, or choose another --out."
                )
    removed = students.reset_absentees(gradebook, submissions, has_roster)
    upgrade_fingerprints(gradebook, version)
    changed_totals = []
    for name, old_total in old_totals.items():
        record = gradebook.get_record(gradebook.current_names[name])
        if old_total not in (None, record.total):
            new_total = format_mark(record.total) or "empty"
            changed_totals.append(f"{record.student}: {old_total:g} is now {new_total}")
    settings.outdated_feedback = list(gradebook.current_names)
    return {
        STALE_ROWS_HEADING: stale_rows,
        "Students who keep their marks under a new name": merges,
        "No longer listed, since they have no files and no entries": removed,
        "Totals that this run changed": changed_totals,
    }
