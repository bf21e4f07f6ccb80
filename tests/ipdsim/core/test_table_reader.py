"""The table reader and the number reader."""

import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

from ipdsim import InputError
from ipdsim.core.numbers import read_numbers, readings
from ipdsim.core.tables import read_sheet, text_sheet

FRAME = pd.DataFrame({"Who": ["#ann", "b, o", None], "paid": [1, 2, 3000]})
ROWS = [(1, ["Who", "paid"]), (2, ["#ann", "1"]), (3, ["b, o", "2"]), (4, ["", "3000"])]


@pytest.mark.parametrize("name", ["t.csv", "t.CSV.gz", "t.xlsx", "t.parquet"])
def test_every_format_gives_the_same_rows(tmp_path, name):
    writer = {"t.xlsx": FRAME.to_excel, "t.parquet": FRAME.to_parquet}.get(name, FRAME.to_csv)
    writer(tmp_path / name, index=False)
    assert list(read_sheet(tmp_path / name).rows()) == ROWS


@pytest.mark.parametrize("mark", "\t;|, ")
def test_titles_and_empty_rows_keep_line_numbers(mark):
    sheet = text_sheet(
        'Play, by round\n\nid_Act_note\n1_c_"two\nlines"\n__\n2_d\n'.replace("_", mark)
    )
    assert sheet.head()[1] == (3, ["id", "Act", "note"])
    table = sheet.columns([1, 2], below=3)
    assert table.to_dict("index") == {
        4: {1: "c", 2: "two\nlines", "width": 3},
        7: {1: "d", 2: "", "width": 2},
    }


@pytest.mark.parametrize("mark", "\t;|, ")
def test_a_cell_in_brackets_needs_no_quotes(mark):
    cells = ["(3, 0; 1|2)", "[,1]", "((0, 1), 2)", "f(x)"]
    assert text_sheet(mark.join([*cells, '"a (1, 2) b"'])).head() == [(1, [*cells, "a (1, 2) b"])]


@pytest.mark.parametrize("text", ['a,b\n1,"x\n2,y\n3,z', 'a,b\n1,"x\n2,"y\n3,z'])
def test_a_stray_quote_does_not_swallow_rows(text):
    with pytest.raises(InputError, match="line 2 cannot be read"):
        list(text_sheet(text).rows())


def test_a_workbook_of_several_sheets_names_them(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as writer:
        FRAME[:1].to_excel(writer, sheet_name="Old")
        FRAME.to_excel(writer, sheet_name="New", index=False)
    with pytest.raises(InputError, match="sheet=Old or sheet=New"):
        read_sheet(tmp_path / "t.xlsx")
    assert list(read_sheet(tmp_path / "t.xlsx", sheet="new").rows()) == ROWS


def test_small_files_that_unpack_past_the_limit_are_refused(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10**5) * 50)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 31 * 10**6)
    pd.DataFrame({"a": [0] * 10**6}).to_parquet(tmp_path / "t.parquet")
    book = openpyxl.Workbook()
    for row in range(1, 100):
        book.active.cell(row, 16_000, 1)
    book.save(tmp_path / "wide.xlsx")
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 10**5
        with pytest.raises(InputError, match="larger than the limit"):
            list(read_sheet(path, 10**5).rows())


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet"])
def test_a_damaged_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"1,2\n")[:-9])
    with pytest.raises(InputError, match=f"{name}: not a"):
        read_sheet(tmp_path / name)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1.234.567,5|\u22120,5|5.000", [1234567.5, -0.5, 5000]),
        ("1,23,456.5|1,500|-$2", [123456.5, 1500, -2]),
        ("1\u202f200|12 %|-1 1/2|\u00be|1e3", [1200, 0.12, -1.5, 0.75, 1000]),
        ("5.125|2", [5.125, 2]),
        ("\u00a31,500|2", [1500, 2]),
    ],
)
def test_numbers(cells, values):
    assert read_numbers(cells.split("|"), str) == values


@pytest.mark.parametrize("cells", ["1,500|2", "5.000|2", "5.000|2.5|2,5", "5.000 \u20ac"])
def test_a_number_with_two_values_needs_the_decimal_mark(cells):
    with pytest.raises(InputError, match=r"decimal=point .* decimal=comma"):
        read_numbers(cells.split("|"), str)
    values = [read_numbers(cells.split("|"), str, mark)[0] for mark in ("point", "comma")]
    assert values == ([1500, 1.5] if cells[0] == "1" else [5, 5000])


@pytest.mark.parametrize(
    "text", ["", "nan", "1/0", "--1", "1,2,3", "12 34", "10\u00b2", "1_0", "$"]
)
def test_other_text_is_no_number(text):
    assert readings(text) == {}
