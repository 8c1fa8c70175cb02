"""Match students to the rows of a class list, for both ``--roster`` and export."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import CourseError
from ..submissions.identifiers import (
    NAME_KINDS,
    Identifier,
    IdentifierIndex,
    compact_name,
    select_values,
)
from .sheet import Sheet, create_named_participant

CANVAS_TEST_STUDENT = "studenttest"
RENAMED_HEADING = "Matched by id under another name, perhaps a group's"
ANONYMITY_HINT = "Names are still hidden: reveal them, and then download and grade again."

type Students = Mapping[str, set[Identifier]]


@dataclass
class Matches:
    rows: dict[str, set[int]] = field(default_factory=dict)  # a group has several
    groups: set[str] = field(default_factory=set)  # matched by the name of a group
    ambiguous: set[str] = field(default_factory=set)  # their rows may be another student's
    renamed: list[str] = field(default_factory=list)  # the id matches, but the name does not
    absentees: dict[str, set[Identifier]] = field(default_factory=dict)  # rows with no student


def match_students(sheet: Sheet, students: Students) -> Matches:
    """Return the rows of each student. Raise CourseError if the sheet cannot be this class's."""
    index = IdentifierIndex({i: row.identifiers for i, row in sheet.participants.items()})
    groups, matches = _find_groups(sheet, students), Matches()
    group_index = IdentifierIndex({g: create_named_participant(g).identifiers for g in groups})
    for student, identifiers in students.items():
        rows: set[int] = set()
        if names := group_index.find_keys(identifiers):
            rows, match_count = set().union(*(groups[name] for name in names)), len(names)
            matches.groups.add(student)
        else:
            is_team = groups and sheet.system == "moodle" and select_values(identifiers, "moodle")
            if not is_team:  # a team's id may equal the id of an unrelated participant
                rows = index.find_keys(identifiers)
            match_count = len(rows)
            if match_count == 1 and _has_other_name(sheet, min(rows), identifiers):
                if select_values(identifiers, "alternative"):  # the id may end a group's name
                    continue
                matches.renamed.append(student)
        if rows:
            matches.rows[student] = rows
        if match_count > 1:
            matches.ambiguous.add(student)
    claims = Counter(row for rows in matches.rows.values() for row in rows)
    matches.ambiguous |= {s for s, rows in matches.rows.items() if any(claims[i] > 1 for i in rows)}
    matches.absentees = _list_absentees(sheet, groups, set(claims))
    if not matches.rows:
        hint = f" {ANONYMITY_HINT}" if has_hidden_names(sheet, students) else ""
        raise CourseError(f"no student is in {sheet.path}: is it the right sheet?{hint}")
    is_consistent = sheet.system == "canvas" and not matches.absentees
    if 2 * len(matches.renamed) >= len(matches.rows) and not is_consistent:
        raise CourseError(
            f"{sheet.path} has other names for the ids of {', '.join(matches.renamed[:5])}. If "
            "these are groups, add a column titled Group, with each student's group. Otherwise "
            "the sheet is of another assignment."
        )
    return matches


def has_hidden_names(sheet: Sheet, students: Students) -> bool:
    """Whether the download comes from anonymous marking."""
    identifiers = set().union(*students.values())
    anonymous_names = {"participant", compact_name(sheet.anonymous_name)}
    return bool(anonymous_names & select_values(identifiers, "name")) or any(
        number.startswith("anon_") for number in select_values(identifiers, "canvas")
    )


def _find_groups(sheet: Sheet, students: Students) -> dict[str, set[int]]:
    """Return the rows of each group, if a group column names any of ``students``."""
    names = select_values(set().union(*students.values()), *NAME_KINDS)
    for column in sheet.columns["group"]:
        groups = defaultdict(set)
        for index in sheet.participants:
            if group := sheet.rows[index][column]:
                groups[group].add(index)
        if names.intersection(map(compact_name, groups)):
            return groups
    return {}


def _has_other_name(sheet: Sheet, index: int, identifiers: set[Identifier]) -> bool:
    has_no_names = sheet.is_blind and not sheet.columns["group"]
    if has_no_names or not select_values(identifiers, sheet.system):
        return False
    row_names = select_values(sheet.participants[index].identifiers, *NAME_KINDS)
    row_names.add(compact_name(sheet.anonymous_name))
    return row_names.isdisjoint(select_values(identifiers, *NAME_KINDS))


def _list_absentees(
    sheet: Sheet, groups: dict[str, set[int]], matched_rows: set[int]
) -> dict[str, set[Identifier]]:
    absent_groups = {group: rows for group, rows in groups.items() if rows.isdisjoint(matched_rows)}
    absentees = {group: create_named_participant(group).identifiers for group in absent_groups}
    name_counts = Counter(row.owner.student for row in sheet.participants.values())
    for index in sorted(sheet.participants.keys() - matched_rows.union(*absent_groups.values())):
        owner, identifiers = sheet.participants[index].owner, sheet.participants[index].identifiers
        name = owner.student
        if name_counts[name] > 1 and (logins := select_values(identifiers, "login")):
            name = min(logins)  # namesakes need different names in the gradebook
        if (owner.system, owner.person) != ("canvas", CANVAS_TEST_STUDENT):
            absentees[name] = identifiers
    return absentees
