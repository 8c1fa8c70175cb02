"""read_table returns the table as it was meant, or an error that names the cause."""

import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rvmlib.tables import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

COLUMNS = {"numeric": ["age", "income"], "categorical": ["town"]}
TABLE = pd.DataFrame(
    {
        "age": [34, np.nan, 71, 58] * 3,
        "income": [1250.5, -80.25, 0.125, 23000.0] * 3,
        "town": ["Orléans", "New York", "Oslo"] * 4,
        "outcome": ["ill", "well"] * 6,
    }
)


def format_csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


CLEAN = format_csv(TABLE)
EUROPEAN = format_csv(TABLE, sep=";", decimal=",")


@pytest.fixture
def read_csv(tmp_path):
    def write_and_read(text, label="outcome", **options):
        (tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "table.csv", label, **options)

    return write_and_read


def assert_equals_table(X, y):
    assert format_csv(X.assign(outcome=y)) == CLEAN
    assert list(X.select_dtypes("number")) == COLUMNS["numeric"]


EQUIVALENT_FILES = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": format_csv(TABLE, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "all quoted": format_csv(TABLE, sep=";", quoting=1),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n").replace("New Y", "New\xa0Y"),
    "title rows": "Patients, by town; 2024\noutcome\n\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("well\n", "well\n\n,,,\n", 3) + ",,,\n",
    "header case": CLEAN.replace("outcome", "Outcome").replace("age", "AGE"),
    "missing markers": format_csv(TABLE, na_rep="N/A"),
    "row numbers": TABLE.to_csv(),
    "column order": format_csv(TABLE.iloc[:, ::-1]),
    "undeclared columns": format_csv(TABLE.assign(PatientID=range(12), notes='a "b",\nc')),
    "trailing delimiters": CLEAN.replace("ll\n", "ll,\n"),
    "thousands": format_csv(TABLE.assign(income=TABLE.income.map("{:,}".format))),
    "exponents": format_csv(TABLE, float_format="%.6E"),
    "typographic minus": CLEAN.replace("-", "−"),
    "combining accent": CLEAN.replace("é", "e\u0301", 2),
}


@pytest.mark.parametrize("text", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_equivalent_file_gives_the_clean_result(read_csv, text):
    assert_equals_table(*read_csv(text, **COLUMNS))


def test_rows_keep_their_numbers_in_a_file_and_their_index_in_a_data_frame(read_csv):
    X, y = read_csv("Title\n\n" + CLEAN.replace("\n", "\n\n", 1), **COLUMNS)
    assert list(X.index) == list(y.index) == list(range(5, 17))
    X, y = read_table(TABLE.set_axis(list("aabbccddeeff")), "outcome", **COLUMNS)
    assert list(X.index) == list("aabbccddeeff")
    assert_equals_table(X, y)


@pytest.mark.parametrize("label", ["outcome", "misspelt", None])
def test_call_without_lists_reports_the_columns_and_the_usage(read_csv, label):
    with pytest.raises(ValueError, match=r"\['age', 'income', 'town', 'outcome'\].*numeric=\["):
        read_csv("Patients\n" + EUROPEAN, label)


def test_label_cannot_also_be_a_feature(read_csv):
    with pytest.raises(ValueError, match="name each at most once"):
        read_csv(CLEAN, numeric=["age"], categorical=["Outcome"])


def test_invalid_options_are_refused(read_csv):
    with pytest.raises(TypeError, match="take lists"):
        read_csv(CLEAN, **COLUMNS, missing="ND")
    with pytest.raises(ValueError, match="decimal must be '.' or ',', not ';'"):
        read_csv(CLEAN, **COLUMNS, decimal=";")


def replace_income(values):
    return format_csv(TABLE.assign(income=values))


INVALID_FILES = {
    "'income' has 'ND' in row 3": replace_income(["0.4", "ND", "ND"] * 4),
    "'income' has '2024-01-01' in row 2": replace_income(pd.date_range("2024", periods=12)),
    r"'income' has '\$1.99' in row 2": replace_income([f"${n}.99" for n in range(1, 13)]),
    "'income' has '10²' in row 2": replace_income("10²"),
    "'age' has 'inf' in row 14": CLEAN + "inf,1,Oslo,ill\n",
    "'age' has '1e999' in row 14": CLEAN + "1e999,1,Oslo,ill\n",
    "'age' has '1.5' in row 14.*decimal=','": EUROPEAN + "1.5;1;Oslo;ill\n",
    "no columns are named 'outcome'.*'result'": CLEAN.replace("outcome", "result"),
    "2 columns are named 'age'": format_csv(TABLE.assign(Age=1)),
    "needs two values.*'Ill' in row 14": CLEAN + "30,1,Oslo,Ill\n",
    r"needs two values, but has \[\]": CLEAN.partition("\n")[0],
    "row 14 has more cells than the header": CLEAN + "30,1,5,Oslo,ill\n",
    "unmatched quotation mark": CLEAN.replace("0.125", '"1', 1),
    "save it as CSV UTF-8": CLEAN.encode("cp1252"),
    "table.csv is empty": "",
}


@pytest.mark.parametrize("message, text", INVALID_FILES.items(), ids=INVALID_FILES)
def test_error_names_the_cause(read_csv, message, text):
    with pytest.raises(ValueError, match=message):
        read_csv(text, **COLUMNS)


def test_declared_markers_are_missing_numbers(read_csv):
    X, _ = read_csv(replace_income(["0.4", "ND", "-99.0"] * 4), **COLUMNS, missing=["ND", -99])
    np.testing.assert_array_equal(X.income, [0.4, np.nan, np.nan] * 4)


def test_categories_are_read_as_written(read_csv):
    text = "gene,region,outcome\nAA,NA,0\nAa,EU,1\naa,,0\nAA,None,1\n"
    with pytest.warns(UserWarning, match=r"'gene'.*differ only in case: \['AA', 'Aa', 'aa'\]"):
        X, _ = read_csv(text, categorical=["gene", "region"])
    assert X.to_dict("list") == {
        "gene": ["AA", "Aa", "aa", "AA"],
        "region": ["NA", "EU", "", "None"],
    }


def test_third_label_is_an_error_until_it_is_declared_missing(read_csv):
    text = "dose,outcome\n1,+\n2,-\n3,?\n4,-\n"
    with pytest.raises(ValueError, match=r"'\?' in row 4.*missing="):
        read_csv(text, numeric=["dose"])
    with pytest.warns(UserWarning, match=r"dropped 1 row\(s\) with no label, first \[4\]"):
        X, y = read_csv(text, numeric=["dose"], missing=["?"])
    assert list(X.dose) == [1, 2, 4] and list(y) == ["+", "-", "-"]


def test_totals_row_has_no_label_and_is_dropped(read_csv):
    with pytest.warns(UserWarning, match="no label"):
        assert_equals_table(*read_csv(CLEAN + "Total,53000,,\n", **COLUMNS))


def test_integer_labels_sort_as_numbers(read_csv):
    _, y = read_csv("dose,outcome\n1,+1\n2,-1\n3,1.0\n", numeric=["dose"])
    assert list(y) == [1, -1, 1]


def test_ambiguous_decimal_mark_is_never_guessed(read_csv):
    def read_weights(text, **options):
        return list(read_csv(text, numeric=["weight"], **options)[0].weight)

    text = "weight;outcome\n950;0\n1.200;1\n"
    with pytest.raises(ValueError, match="'1.200' in row 3, which is ambiguous"):
        read_weights(text)
    with pytest.raises(ValueError, match="'1,200' in row 3, which is ambiguous"):
        read_weights('weight,outcome\n950,0\n"1,200",1\n')
    assert read_weights(text, decimal=",") == [950, 1200]
    assert read_weights(text, decimal=".") == read_weights(text.replace(";", ",")) == [950, 1.2]
    assert read_weights(text + "0,5;1\n") == [950, 1200, 0.5]
    assert np.isnan(read_weights(text.replace("1.200", "n.d."), missing=["n.d."])[1])


def test_new_rows_are_read_as_the_training_file_was(read_csv):
    X, _ = read_csv(EUROPEAN, **COLUMNS, missing=["ND"])
    X = pickle.loads(pickle.dumps(X.iloc[:6]))
    new = read_csv("TOWN;extra;income;Age\nOslo ;x;1.200;ND\n", None, like=X)
    assert format_csv(new) == "age,income,town\n,1200.0,Oslo\n"
    frame = pd.DataFrame({"town": ["oslo"], "income": [1.234], "age": [True]})
    with pytest.warns(UserWarning, match=r"'town'.*the training table lacks: \['oslo'\]"):
        assert format_csv(read_table(frame, like=X)) == "age,income,town\n1.0,1.234,oslo\n"
    with pytest.raises(ValueError, match="no columns are named 'income'"):
        read_table(frame.drop(columns="income"), like=X)


def test_numeric_codes_stay_categories_in_new_rows(read_csv):
    X, _ = read_csv("site,outcome\n1,a\n02,b\n", categorical=["site"])
    assert list(X.site) == ["1", "02"]
    assert list(read_table(pd.DataFrame({"site": [1.0]}), like=X).site) == ["1"]


def test_workbook_with_several_sheets_needs_a_sheet_name(tmp_path):
    path = tmp_path / "table.xlsx"
    with pd.ExcelWriter(path) as writer:
        TABLE.head(4).to_excel(writer, sheet_name="old")
        TABLE.to_excel(writer, sheet_name="data", startrow=2, startcol=1, index=False)
    for sheet in (None, "misspelt"):
        with pytest.raises(ValueError, match=r"sheets \['old', 'data'\]: choose with sheet="):
            read_table(path, "outcome", **COLUMNS, sheet=sheet)
    assert_equals_table(*read_table(path, "outcome", **COLUMNS, sheet="data"))


def test_merged_range_has_its_value_in_every_cell(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [["Trial"], ["site", "dose", "outcome"], ["A", 1.234, 1], [None, 2], ["B", None, 0]]
    for row in rows:
        workbook.active.append(row)
    for cell_range in ("A1:C1", "A3:A4", "B4:B5", "C3:C4"):
        workbook.active.merge_cells(cell_range)
    workbook.save(tmp_path / "table.xlsx")
    X, y = read_table(tmp_path / "table.xlsx", "outcome", numeric=["dose"], categorical=["site"])
    assert X.to_dict("list") == {"dose": [1.234, 2, 2], "site": ["A", "A", "B"]}
    assert list(y) == [1, 1, 0]


def test_missing_marker_does_not_set_the_decimal_mark(read_csv):
    X, _ = read_csv("dose;outcome\n-99.9;0\n1,5;1\n", numeric=["dose"], missing=["-99.9"])
    np.testing.assert_array_equal(X.dose, [np.nan, 1.5])


def test_numpy_scalar_among_text_ignores_the_decimal_mark():
    frame = pd.DataFrame({"dose": [np.float32(1.125), "2,5"]})
    assert list(read_table(frame, numeric=["dose"]).dose) == [1.125, 2.5]
