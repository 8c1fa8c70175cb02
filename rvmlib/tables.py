"""Read a user's table into X and y (chapter 15). The caller declares what each column is."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

HEADER_SEARCH_ROWS = 50
MISSING_NUMBERS = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
NUMBER = r"(?i)[+-]?(\d+|[1-9]\d?\d?([{1} ]\d\d\d)+|(?=[{0}]\d))([{0}]\d*)?(e[+-]?\d+)?"
# For each decimal mark. The other mark, or a space, may group thousands.
NUMBER_PATTERNS = {".": re.compile(NUMBER.format(*".,")), ",": re.compile(NUMBER.format(*",."))}
TO_PYTHON_SYNTAX = {".": str.maketrans(".", ".", ", "), ",": str.maketrans(",", ".", ". ")}


def read_table(
    source: str | Path | pd.DataFrame,
    label: str | None = None,
    *,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    like: pd.DataFrame | None = None,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
) -> Any:
    """Return ``X, y`` from a UTF-8 CSV file, a workbook or a DataFrame; X alone without ``label``.

    Only the listed columns are read. Blank cells are missing, as are ``NA`` and ``?`` among
    numbers. ``missing`` adds markers for numbers and labels. ``like=X`` reads new rows as X was.
    """
    if any(isinstance(values, str) for values in (numeric, categorical, missing)):
        raise TypeError("numeric, categorical and missing take lists, as in numeric=['age']")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if like is not None:
        numeric, categorical = like.select_dtypes("number"), like.select_dtypes(exclude="number")
        missing = missing or like.attrs.get("missing", ())
        decimal = decimal or like.attrs.get("decimal")
    names = [*numeric, *categorical] + ([] if label is None else [label])
    table = source if isinstance(source, pd.DataFrame) else _read_cells(Path(source), names, sheet)
    if names in ([], [label]) or len(set(map(_fold_case, names))) < len(names):
        usage = "read_table(file, 'outcome', numeric=['age', 'dose'], categorical=['site'])"
        raise ValueError(f"found the columns {list(table)}: name each at most once, as in {usage}")
    cells = pd.DataFrame({name: _select_column(table, name) for name in names})
    markers = {"", *map(_format_cell, missing)}
    if label is not None:
        cells, y = _split_labels(cells, label, markers)
    numbers = cells[list(numeric)]
    decimal = decimal or _find_decimal_mark(numbers, markers, table.attrs.get("delimiter"))
    X = _parse_numbers(numbers, markers, decimal)
    for name in categorical:
        X[name] = _parse_categories(cells[name], None if like is None else like[name])
    X.attrs = {"missing": list(missing), "decimal": decimal}
    return X if label is None else (X, y)


def _format_cell(cell: Any) -> str:
    """Return a cell as text, with single spaces, a plain minus sign, and 1.0 as 1."""
    text = str(cell) if isinstance(cell, str) or not pd.isna(cell) else ""
    text = " ".join(unicodedata.normalize("NFC", text).split()).replace("−", "-")
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def _fold_case(cell: Any) -> str:
    return _format_cell(cell).casefold()


def _read_cells(path: Path, names: list[str], sheet: str | None) -> pd.DataFrame:
    """Return the nonempty rows below the header, indexed by their numbers in the file."""
    if path.suffix.lower().startswith(".xls"):
        table = _read_worksheet(path, sheet)
    else:
        table = _read_text(path, names)
    if table.empty:
        raise ValueError(f"{path.name} is empty")
    table.index += 1
    start = max(table.index[:HEADER_SEARCH_ROWS], key=lambda n: _score_header(table.loc[n], names))
    filled = (table.notna() & (table.map(str).map(str.strip) != "")).loc[start:]
    overflows = filled.loc[:, ~filled.iloc[0, ::-1].cummax()].any(axis=1)
    if "delimiter" in table.attrs and overflows.any():
        raise ValueError(f"row {overflows.idxmax()} has more cells than the header")
    table.columns = list(table.loc[start].map(_format_cell))
    return table.loc[start:][filled.any(axis=1)].iloc[1:]


def _score_header(row: Iterable[Any], names: list[str]) -> tuple[int, int]:
    """Return how many of ``names`` the row holds and, to break ties, how many words."""
    texts = {_fold_case(cell).strip('"') for cell in row}
    return len(texts & set(map(_fold_case, names))), sum(text[:1].isalpha() for text in texts)


def _read_text(path: Path, names: list[str]) -> pd.DataFrame:
    """Return a text file's cells, split by the delimiter that gives the best header."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        head = [(line, mark) for line in lines[:HEADER_SEARCH_ROWS] for mark in ",;\t|"]
        _, delimiter = max(head, key=lambda pair: _score_header(pair[0].split(pair[1]), names))
        columns = range(1 + max(line.count(delimiter) for line in lines))
        options = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
        table = pd.read_csv(path, sep=delimiter, names=columns, dtype=object, **options)
    except UnicodeError:
        raise ValueError(f"{path.name} is not UTF-8 text: save it as CSV UTF-8") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"{path.name} has an unmatched quotation mark ({error})") from None
    table.attrs["delimiter"] = delimiter
    return table


def _read_worksheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """Return a worksheet's cells, with the value of a merged range in all of its cells."""
    workbook = openpyxl.load_workbook(path, data_only=True)
    if sheet not in workbook.sheetnames and (sheet or len(workbook.sheetnames) > 1):
        raise ValueError(f"{path.name} has the sheets {workbook.sheetnames}: choose with sheet=")
    worksheet = workbook[sheet] if sheet else workbook.active
    table = pd.DataFrame(worksheet.values, dtype=object)
    for merged in worksheet.merged_cells.ranges:
        left, top, right, bottom = merged.bounds
        table.iloc[top - 1 : bottom, left - 1 : right] = merged.start_cell.value
    return table


def _select_column(table: pd.DataFrame, name: str) -> pd.Series:
    matches = table.loc[:, table.columns.map(_fold_case) == _fold_case(name)]
    if (count := matches.shape[1]) != 1:
        raise ValueError(f"{count or 'no'} columns are named {name!r}, among {list(table)}")
    return matches.iloc[:, 0].astype(object)


def _split_labels(cells: pd.DataFrame, label: str, markers: set[str]) -> tuple[Any, Any]:
    """Return the rows that have a label, and their labels."""
    y = cells[label].map(_format_cell).astype(str)
    if rows := y.index[unlabelled := y.isin(markers)].tolist():
        warnings.warn(f"dropped {len(rows)} row(s) with no label, first {rows[:5]}", stacklevel=3)
    y = y[~unlabelled]
    y = y.astype(int) if y.str.fullmatch(r"[+-]?[0-9]{1,9}").all() else y
    if y.nunique() != 2:
        found = [f"{value!r} in row {row}" for row, value in y.drop_duplicates().head().items()]
        advice = "correct the file, or list what marks an unknown label in missing="
        raise ValueError(f"{label!r} needs two values, but has [{', '.join(found)}]: {advice}")
    return cells[~unlabelled], y


def _find_decimal_mark(cells: pd.DataFrame, markers: set[str], delimiter: Any) -> str | None:
    """Return the mark of the first number that is valid with only one mark, if there is one."""
    texts = [cell for cell in cells.to_numpy().flat if isinstance(cell, str)]
    if delimiter == "," and "," not in "".join(texts):
        return "."
    for text in map(_format_cell, texts):
        marks = [mark for mark in ".," if NUMBER_PATTERNS[mark].fullmatch(text)]
        if len(marks) == 1 and text not in markers:
            return marks[0]
    return None


def _parse_number(cell: Any, mark: str, markers: set[str]) -> float:
    """Return the cell's value with the decimal ``mark``: NaN if it is missing, inf if invalid."""
    text = _format_cell(cell)
    if text in markers or text.casefold() in MISSING_NUMBERS:
        return np.nan
    if isinstance(cell, Real):
        return float(cell)
    is_number = NUMBER_PATTERNS[mark].fullmatch(text)
    return float(text.translate(TO_PYTHON_SYNTAX[mark])) if is_number else np.inf


def _parse_numbers(cells: pd.DataFrame, markers: set[str], decimal: str | None) -> pd.DataFrame:
    """Return the cells as floats. Without ``decimal``, no number may contain a mark."""
    X = cells.map(lambda cell: _parse_number(cell, decimal or ".", markers)).astype(float)
    has_mark = cells.map(lambda cell: isinstance(cell, str) and ("." in cell or "," in cell))
    for is_refused, problem in (
        (np.isinf(X), f"is no number with decimal={decimal or '.'!r}: correct it, or use missing="),
        (X.notna() & has_mark & (not decimal), "is ambiguous: give decimal='.' or decimal=','"),
    ):
        for row, column in np.argwhere(is_refused.to_numpy()):
            cell = f"{str(cells.iat[row, column])!r} in row {cells.index[row]}"
            raise ValueError(f"{cells.columns[column]!r} has {cell}, which {problem}")
    return X


def _parse_categories(cells: pd.Series, known: pd.Series | None) -> pd.Series:
    """Return the cells as text. Every spelling is a category, and so is a blank."""
    column = cells.map(_format_cell).astype(str)
    values = column.drop_duplicates()
    if known is None:
        suspect, problem = values.str.casefold().duplicated(keep=False), "differ only in case"
    else:
        suspect, problem = ~values.isin(known), "the training table lacks"
    if examples := values[suspect].tolist()[:10]:
        warnings.warn(f"{cells.name!r} has categories that {problem}: {examples}", stacklevel=3)
    return column
