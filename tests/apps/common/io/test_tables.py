import csv
import gzip
import math
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps.common.io import text as text_files
from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.dates import is_date_column, parse_dates
from bnp_apps.common.io.numeric import read_columns, read_numeric_columns
from bnp_apps.common.io.prose import locate_sentences
from bnp_apps.common.io.records import append_record_columns, index_records
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.tables import parse_table, read_table
from bnp_apps.common.messages import InputError, collect_notes

CLEAN = "name,x,y\nann,1.5,-2\nbo,3.25,4\ncy,0.5,6\n"
SAVED_VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no last newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My data\n\n" + CLEAN,
    "padded title": "My data,,\nsecond trial,2020,\n" + CLEAN,
    "case and spaces": CLEAN.replace("name,x,y", " Name , X,Y ").replace("ann", " ann "),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "quoted": '"name","x","y"\n"ann","1,5","-2"\n"bo","3,25","4"\n"cy","0,5","6"\n',
}


@pytest.mark.parametrize("required", [(), ("x", "y")])
@pytest.mark.parametrize("form", SAVED_VARIANTS)
def test_an_ordinary_file_reads_as_a_clean_one(tmp_path, form, required):
    path = tmp_path / "table.csv"
    path.write_bytes(SAVED_VARIANTS[form].encode())
    table = read_table(path, required=required)
    assert [name.lower() for name in table.columns] == ["name", "x", "y"]
    assert table.get_text("name") == ["ann", "bo", "cy"]
    assert table.parse_numbers("x").tolist() == [1.5, 3.25, 0.5]
    assert table.parse_numbers("y").tolist() == [-2, 4, 6]


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("1.5,2\n3,4\n", ["1", "2"], [1.5, 3]),
        ("x\n1,5\n2,5\n3,5\n", ["x"], [1.5, 2.5, 3.5]),
        ("0,1,2\n7,8,9\n", ["0", "1", "2"], [7]),
        ("16.5,setosa\n17.8,setosa\n", ["1", "2"], [16.5, 17.8]),
        ("1.5,NA\n2,3\n4,5\n", ["1", "2"], [1.5, 2, 4]),
        ("a\tb\n7\t1\t2\n8\t3\t4\n", ["", "a", "b"], [7, 8]),
        ("x,y,\n1,2,3\n4,5,6\n", ["x", "y", ""], [1, 4]),
        (",0,1\n0,1.5,2\n1,3,4\n", ["", "0", "1"], [0, 1]),
        ("2019,2020\n1.5,2\n2.5,3\n3.5,4\n", ["2019", "2020"], [1.5, 2.5, 3.5]),
        ("day,code\n28,13\n2,09\n", ["day", "code"], [28, 2]),
        ("# x y\n1.5 2\n3 4\n", ["x", "y"], [1.5, 3]),
        ("My data\n\nx\n1.5\n2\n", ["x"], [1.5, 2]),
        ("x,y\nmm,kg\n1,2.5\n3,4.5\n", ["x", "y"], [1, 3]),
        ("x,y\n(a.u.),\n1,2.5\n3,4.5\n", ["x", "y"], [1, 3]),
        ("a,a,b\nx,y,z\n1,2,3\n4,5,7\n", ["x", "y", "z"], [1, 4]),
        ("x,y\n1,#DIV/0!\n2,3.5\n3,4.5\n", ["x", "y"], [1, 2, 3]),
        ("x,y,z\n1,-,?\n2,3.5,1\n3,4.5,2\n", ["x", "y", "z"], [1, 2, 3]),
        ("40,50,60\n1.5,2,1\n2.5,3,1\n3.5,4,2\n", ["40", "50", "60"], [1.5, 2.5, 3.5]),
        ("x;y\n1.234,5;1\n980;2\n", ["x", "y"], [1234.5, 980]),
        ("x|y\n1 234.5|1\n−2|2\n", ["x", "y"], [1234.5, -2]),
        ("Survey of plots, 2020\nx,y\n1,2.5\n3,4.5\n", ["x", "y"], [1, 3]),
        (",x\n0,5\n1,6\n", ["", "x"], [0, 1]),
    ],
)
def test_headers_that_are_absent_or_odd(text, columns, first):
    table = parse_table(text, Path("t.csv"))
    assert (table.columns, table.parse_numbers(0).tolist()) == (columns, first)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("a,y\n1,2\n", "no column is named x"),
        ("x,X\n1,2\n", "2 columns named x"),
        ("x,y\n1,2\n3\n", "line 3: the row has 1 cells"),
        ("x,y\n1,2\n3,4,5\n", "line 3: the row has 3 cells"),
        ("x,y\n1,2\n\n,4\n", "line 4: x is ''"),
        ("x,y\ninf,2\n", "not a finite number"),
        ("x,y\n3 kg,2\n", "'3 kg'"),
        ('x,y\n"1,234",2\n', "thousands"),
        ("x;y\n980;1\n1.020;2\n", "line 3.*thousands"),
        ("x\ty\n1.007\t50,31\n", "line 2.*thousands.*`decimal`"),
        ("x,y\n?,1\n2,2\n", "line 2.*`missing_values`"),
        ('x,y\n1,"open\n', "line 2: bad quoting"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text, Path("t.csv"), ["x"]).parse_numbers("x")


def test_cells_may_be_long_and_span_lines():
    cell = "word, word\n" * 50_000 + "end"
    assert parse_table(f'text,n\n"{cell}",1\n', Path("t.csv"), ["text"]).get_text("text") == [cell]


def test_encodings_are_named_and_never_guessed(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes("name,x\nZoë,1\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2.*`encoding`"):
        read_table(path)
    assert read_table(path, "cp1252").get_text("name") == ["Zoë"]


def test_compressed_files_are_read_unless_truncated_or_too_large(tmp_path, monkeypatch):
    path, compressed = tmp_path / "t.csv.gz", gzip.compress(CLEAN.encode())
    path.write_bytes(compressed)
    assert len(read_table(path)) == 3
    with monkeypatch.context() as patch, pytest.raises(InputError, match="more than"):
        patch.setattr(text_files, "MAX_DECOMPRESSED_BYTES", 10)
        read_table(path)
    path.write_bytes(compressed[:-12])
    with pytest.raises(InputError, match="complete"):
        read_table(path)


@given(st.text('ab1.,;\t "\n-e', max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        table = parse_table(text, Path("t.csv"))
        values = table.parse_numbers(0)
    except InputError:
        return
    assert len(values) == len(table) and np.isfinite(values).all()


WORDS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=8)


@given(st.lists(st.tuples(WORDS, st.floats(-1e30, 1e30)), min_size=1, max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round trip.csv"
    words, numbers = zip(*rows)
    write_table(path, {"word": words, "number": np.array(numbers)})
    table = read_table(path, required=["word", "number"])
    assert np.allclose(table.parse_numbers("number"), numbers, rtol=1e-8, atol=0)
    for word, cell in zip(words, table.get_text("word"), strict=True):
        assert cell in (word.strip(), f"'{word}".strip())


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    columns = {"=a": ["=1+1", "@x", "-cmd", "-5"], "n": np.array([-1.5, math.nan, 2, 1e-20])}
    write_table(tmp_path / "t.csv", columns)
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["'=a", "n"],
        ["'=1+1", "-1.5"],
        ["'@x", ""],
        ["'-cmd", "2"],
        ["-5", "1e-20"],
    ]


def test_prose_is_split_into_sentences_of_penn_tokens():
    sentences = locate_sentences("A title\n\nMr. Lee didn’t\ngo. We did.")
    assert [tokens for _, tokens in sentences] == [
        ["A", "title"],
        ["Mr.", "Lee", "did", "n't", "go", "."],
        ["We", "did", "."],
    ]


def read_or_get_error(text):
    try:
        table = parse_table(text, Path("t.csv"))
    except InputError as error:
        return str(error)
    cells = [table.get_text(index) for index in range(len(table.columns))]
    return table.columns, table.lines.tolist(), cells, table.excluded_records


PLAIN = ["1.5", "-2", "3e-7", "0.12345678901234567", '"4"', "", "NA", '""', "é", '"a"']
ODD = [" 7", "8 ", "0x10", "1_0", "inf", "nan(1)", '"1,5"', 'a"b', '"a""b"', '"\n"', "\n", "1.020"]


@given(
    st.lists(st.lists(st.sampled_from(4 * PLAIN + ODD), min_size=3, max_size=3), max_size=4),
    st.sampled_from(",; "),
    st.sampled_from(["", "\n", "\n\n"]),
    st.sampled_from(["", "A title\n\n"]),
)
def test_arrow_and_the_csv_module_agree(rows, delimiter, ending, title):
    lines = map(delimiter.join, [["x", "y", "z"], ["1", "2", "3"], *rows])
    text = title + "\n".join(lines) + ending
    actual = read_or_get_error(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bnp_apps.common.io.tables.split_columns", lambda *_: None)
        assert actual == read_or_get_error(text)


def test_a_large_table_is_read_exactly_and_written_to_nine_digits(tmp_path):
    values = np.random.default_rng(0).normal(size=(40_000, 2))
    table = parse("x,y\n" + "\n".join(f"{x!r},{y!r}" for x, y in values.tolist()))
    assert np.array_equal(table.parse_numbers("y"), values[:, 1])
    write_table(tmp_path / "t.csv", {"line": table.lines, "x": values[:, 0]})
    expected = [f"{line},{x:.9g}" for line, x in enumerate(values[:, 0], 2)]
    assert (tmp_path / "t.csv").read_text().split() == ["line,x", *expected]


def parse(text, **settings):
    return parse_table(text, Path("t.csv"), settings=TableSettings(**settings))


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("Length, mm\n1,05\n2,5\n", {"decimal": "comma"}, [1.05, 2.5]),
        ("1,05\n2,5\n", {"delimiter": "comma"}, [1, 2]),
        ("My data\nx\n1.5\n2\n", {"header_row": 2}, [1.5, 2]),
        ("3,9\n1.5,2\n2.5,3\n3.5,4\n", {"header_row": 1}, [1.5, 2.5, 3.5]),
        ("3,9\n1.5,2\n2.5,3\n3.5,4\n", {"header_row": 0}, [3, 1.5, 2.5, 3.5]),
        ("x\ty\n1.007\t50,31\n980\t2\n", {"decimal": ","}, [1007, 980]),
        ("x,y\n?,1.5\n2,1\n-9.0,2\n", {"missing_values": ["?", -9]}, [np.nan, 2, np.nan]),
    ],
)
def test_an_ambiguous_table_names_the_setting_that_decides(text, settings, expected):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}`"):
        parse(text).parse_numbers(0)
    np.testing.assert_equal(parse(text, **settings).parse_numbers(0, True), expected)


@pytest.mark.parametrize("cells", [['"goal" of it', "b", "c"], ['"open', "b", 'close"']])
def test_stray_quotes_are_literal_between_tabs(cells):
    text = "id\ttext\n" + "".join(f"{index}\t{cell}\n" for index, cell in enumerate(cells))
    assert parse_table(text, Path("t.tsv"), ["text"]).get_text("text") == cells


def test_na_is_a_missing_label_and_none_is_not():
    assert parse("id,y\na,NA\nb,none\nc,\nd,u\n").get_labels("y") == [None, "none", None, "u"]


@pytest.mark.parametrize(("suffix", "first_line"), [(".xlsx", 4), (".parquet", 1)])
def test_workbooks_and_parquet_files_read_as_csv(tmp_path, suffix, first_line):
    days = pd.to_datetime(["2020-01-31", "2020-02-01"])
    frame = pd.DataFrame({"id": [7, 9], "x": [1.007, np.nan], "day": days})
    path = tmp_path / f"t{suffix}"
    frame.to_excel(path, index=False, startrow=2) if suffix == ".xlsx" else frame.to_parquet(path)
    table = read_table(path)
    assert (table.get_text("id"), table.lines[0]) == (["7", "9"], first_line)
    np.testing.assert_equal(table.parse_numbers("x", True), [1.007, np.nan])
    assert parse_dates(table, "day").tolist() == [day.timestamp() for day in days]
    with pytest.raises(InputError, match=r"it is a (ZIP|spreadsheet|Parquet)"):
        read_table(path.rename(tmp_path / "renamed.csv"))
    path.write_text(CLEAN)
    with pytest.raises(InputError, match="not a readable"):
        read_table(path)


def test_a_workbook_with_two_sheets_needs_the_sheet_setting(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        for name, value in (("a", 1.5), ("b", 2.5)):
            pd.DataFrame({"x": [value]}).to_excel(writer, sheet_name=name, index=False)
    with pytest.raises(InputError, match="`sheet` to one of: a, b"):
        read_table(path)
    for sheet in ("B", 2):
        assert read_table(path, TableSettings(sheet=sheet)).parse_numbers("x").tolist() == [2.5]


@pytest.mark.parametrize(
    "cell",
    [
        "15 Mar 1958",
        "March 15th, 1958",
        "15-MAR-1958",
        "1958/3/15",
        "15.03.1958",
        "3/15/1958 12:00 AM",
    ],
)
def test_unambiguous_dates_are_read(cell):
    table = parse(f"day;y\n{cell};1\nNA;2\n")
    assert is_date_column(table, "day") and not is_date_column(table, "y")
    expected = [datetime(1958, 3, 15, tzinfo=UTC).timestamp(), np.nan]
    np.testing.assert_equal(parse_dates(table, "day"), expected)


@pytest.mark.parametrize("cell", ["01/02/2024", "15-Mar-58", "2024-02-30"])
def test_other_dates_name_the_format_setting(cell):
    with pytest.raises(InputError, match=r"line 2.*`date_format`"):
        parse_dates(parse(f"day,y\n{cell},1\n"), "day")


def test_every_record_gets_an_output_row_with_its_line_and_identifiers(tmp_path):
    text = 'cluster,x,sample_id\n,,\n"a\nb",1.5,007\n\nc,2,008\n,,\nd,4,010\nTotal,7.5,\n,,\n'
    table = parse(text)
    columns = {"cluster": table.parse_numbers("x")}
    write_table(tmp_path / "t.csv", append_record_columns(columns, index_records(table, ["x"])))
    assert (tmp_path / "t.csv").read_text() == (
        'cluster,line,input_cluster,sample_id\n,2,,\n1.5,3,"a\nb",007\n2,6,c,008\n,7,,\n'
        "4,8,d,010\n,9,Total,\n"
    )


def read_frame(columns, **settings):
    text = pd.DataFrame(columns).to_csv(index=False, na_rep="NA")
    return read_numeric_columns({"t": parse(text, **settings)})


def test_identifiers_are_named_and_measurements_are_kept():
    rng = np.random.default_rng(0)
    columns = {
        "account_no": rng.choice(10**6, 300, replace=False),
        "position": rng.permutation(300),
        "size": np.rint(rng.lognormal(12, 3, 300)),
        "income": rng.choice(10**6, 300, replace=False),
        "sparse": np.where(np.arange(300) < 250, np.nan, rng.normal(size=300)),
    }
    with collect_notes() as notes:
        rows = read_frame(columns)
    assert rows.columns == ["size", "income", "sparse"]
    assert list(rows.records["t"].identifiers) == ["account_no", "position"]
    assert any("account_no (identifier), position (identifier)" in note for note in notes)


@pytest.mark.parametrize(("code", "count"), [(999999, 30), (-999, 2), (99, 5), (-9999.9, 3)])
def test_a_repeated_missing_value_code_must_be_declared(code, count):
    values = np.random.default_rng(0).normal(20, 2, 100)
    values[:count] = code
    with pytest.raises(InputError, match=rf"line 2.*`missing_values` to \[{code}\]"):
        read_frame({"x": values})
    assert np.isnan(read_frame({"x": values}, missing_values=[code]).values).sum() == count
    assert (read_frame({"x": values}, missing_values=[]).values == code).sum() == count


def test_a_code_within_the_range_of_the_data_is_data():
    table = parse("x\n" + "\n".join(map(str, [99, 99, 12, 80, 45, 71, 3])))
    assert read_columns({"t": table}, ["x"]).values.sum() == 409


@pytest.mark.parametrize(
    ("last_rows", "row_count"),
    [(",21,9", 6), ("Total:,20,", 6), ("Sum,21,9\nMean,3.5,1.5", 6), ("u,6,9", 7)],
)
def test_totals_are_excluded(last_rows, row_count):
    rows = "".join(f"u,{value},1.5\n" for value in (3, 1, 2, 6, 4, 5))
    assert len(parse(f"group,x,y\n{rows}{last_rows}\n")) == row_count


def test_a_category_named_total_is_data():
    assert len(parse("operation,x\npartial,1\ntotal,2\npartial,3\ntotal,4\n")) == 4
