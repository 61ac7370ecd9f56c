import datetime
import re
import zipfile

import numpy as np
import openpyxl
import pytest

from olfactbot.errors import UserError
from olfactbot.tables import columns, opening, read_table, records

CLEAN = "site,volts,ppm\nhall,0.5,1200.25\nyard,-1.25,30\nhall,2,4\n"
NUMBERS = [[0.5, 1200.25], [-1.25, 30], [2, 4]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_TABLE = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u202f200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "quoted decimal commas": 'site,volts,ppm\nhall,"0,5","1200,25"\nyard,"-1,25",30\nhall,2,4\n',
    "excel's hint": "sep=;\n" + EUROPEAN,
    "title": "Lab, room 2,\n,,\n" + CLEAN,
    "details": "# Exported: 2021-02-13\nRate,10\n" + CLEAN,
    "comment header": "# " + CLEAN,
    "groups above": "Place,Values,\n" + CLEAN,
    "units below": CLEAN.replace("ppm\n", "ppm\n,V,ppm\n"),
    "units in cells": "site,volts,ppm\nhall,0.5 V,1200.25ppm\nyard,−1.25 V,30ppm\nhall,2 V,4ppm\n",
    "capitals": CLEAN.replace("site,volts,ppm", " Site ,VOLTS,(PPM)"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,\n\n"),
    "header again": CLEAN.replace("yard", "site,volts,ppm\nyard"),
    "cut line": CLEAN.replace("yard", "25,7\nyard"),
    "joined lines": CLEAN.replace("yard", "hall,1,2hall,3,4\nyard"),
    "total": CLEAN + "Total,1.25,1234.25\n",
    "note": CLEAN + "Measured on Tuesday,,\n",
    "fence": f"```csv\n{CLEAN}```",
}


@pytest.fixture(params=["short", "long"])
def table(tmp_path, monkeypatch, request):
    if request.param == "long":
        monkeypatch.setattr(columns, "_is_long", len)

    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, **options)

    return read


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_as_people_save_it_reads_as_the_clean_one(table, text):
    read = table(text)
    assert read.numbers(["volts", "ppm"]).tolist() == NUMBERS
    assert read.text("site") == ["hall", "yard", "hall"]
    assert read.numeric_names() == [read.name("volts"), read.name("ppm")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\nabout 3,4\n5,6\n", "row 3, column 'a': 'about 3' is not a number"),
        ("a,b\nabout 3,4\n1,2\n5,6\n", "row 2, column 'a'"),
        ('a,b\n"1,234",2\n"2,500",3\n', "'1,234' may hold a decimal mark or a thousands"),
        ("a;b\n1.234;2,5\n2.500;3,5\n", "'1.234' may hold a decimal mark or a thousands"),
        ("a;b\n1.5;2\n2,5;3\n", "another decimal mark"),
        ("a,b\n900 ppb,1\n2 ppm,2\n", "follows cells that are in ppb"),
        ("a,b\nTrue,1\nFalse,2\n", "'True' is not a number"),
        ("a,b\n900,1\n2k,2\n", "have no unit"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "most rows have 4 cells"),
        ("a,a\n1,2\n", "columns 1 and 2 are both 'a'"),
        ('a,b\n1,"x\n2,y\n3,z\n', "row 2 never ends"),
        ("x,b\n1,2\n", "no column 'a'"),
        ("a,°C\n1,2\n".encode("cp1252"), "not UTF-8"),
        ("a," * 6000 + "\n1", "limit of 5,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_could_be_misread_is_refused_with_its_place(table, text, message):
    with pytest.raises(UserError, match=message):
        table(text).numbers(["a"])


def test_a_log_with_no_header_keeps_its_first_row(table):
    read = table("Warming up\n0.1,717\n0.2,718\n")
    assert read.names == ["column_1", "column_2"]
    assert read.numbers(read.names).tolist() == [[0.1, 717], [0.2, 718]]


def test_sensors_may_be_named_by_their_numbers(table):
    assert table("time,2600,2611\n1,2,3\n4,5,6\n").names == ["time", "2600", "2611"]


def test_a_hand_typed_row_may_stop_before_its_note(table):
    assert table("a,note\n1,x\n2\n3,y\n").text("note") == ["x", "", "y"]


def test_an_exact_name_wins_over_one_in_another_case(table):
    assert table("RH,rh\n1,2\n").numbers(["rh", "RH"]).tolist() == [[2, 1]]


def test_rows_left_out_are_counted_aloud_by_their_row_in_the_file(table, caplog):
    read = table("a;b\n1;2\n\n-200,0;3\n4;n/a\n5;inf\nERR;1\n6;7,5\n", missing=[-200, "ERR"])
    kept, values = read.complete(["a", "b"])
    assert values.tolist() == [[1, 2], [6, 7.5]]
    assert kept.rows.tolist() == [2, 8]
    assert "left out 4 rows" in caplog.text and "rows 4, 5, 6, 7" in caplog.text


@pytest.mark.parametrize(
    "stamps",
    [
        ("2024-01-02 18:00:00", "2024-01-31T06:30:00"),
        ("2024-01-02T19:00:00+01:00", "2024-01-31T06:30:00Z"),
        ("02/01/2024 18:00", "31/01/2024 06:30"),
        ("1/2/2024 6:00 PM", "1/31/2024 6:30 AM"),
        ("02.01.2024 18.00.00", "31.01.2024 06.30.00"),
        ("2 Jan 2024 18:00", "31 Jan 2024 06:30"),
    ],
)
def test_times_in_any_spelling(table, stamps):
    times = table("t,v\n{},1\n,2\n{},3\n".format(*stamps)).times("t")
    assert times.tolist() == [datetime.datetime(2024, 1, 2, 18), None, datetime.datetime(2024, 1, 31, 6, 30)]


def test_a_blank_among_clock_times_is_not_midnight(table):
    times = table("t,v\n18:00,1\n,2\nn/a,3\n18:30,4\n").times("t")
    assert np.isnat(times).tolist() == [False, True, True, False]


def test_dates_that_read_both_ways_are_refused(table):
    with pytest.raises(UserError, match=r"row 2.*day or its month first"):
        table("t,v\n01/02/2024,1\n03/02/2024,2\n").times("t")


def test_a_workbook_gives_its_fullest_visible_sheet(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 1])
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    hidden.append(list(range(99)))
    sheet = book.create_sheet("run")
    for row in [["Report"], [], ["site", "volts", "ppm", "note"], *(["a", *row] for row in NUMBERS)]:
        sheet.append(row)
    book.save(tmp_path / "t.XLSX")
    read = read_table(tmp_path / "t.XLSX")
    assert read.numbers(["volts", "ppm"]).tolist() == NUMBERS
    assert read.rows.tolist() == [4, 5, 6]
    assert "sheet 'run'" in caplog.text


def test_a_file_past_the_limit_is_refused_even_if_it_is_compressed(tmp_path, monkeypatch, table):
    monkeypatch.setattr(opening, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "0" * 5000)
    for read in (lambda: read_table(tmp_path / "t.xlsx"), lambda: table("a\n" + "1\n" * 600)):
        with pytest.raises(UserError, match="limit"):
            read()


def test_too_many_rows_are_refused(monkeypatch, table):
    monkeypatch.setattr(opening, "MAX_ROWS", 1000)
    with pytest.raises(UserError, match="limit of 1,000 rows"):
        table("a\n" + "1\n" * 1001)


def test_a_line_may_span_several_blocks(monkeypatch, table):
    monkeypatch.setattr(records, "BLOCK_BYTES", 3)
    assert table(CLEAN).numbers(["volts", "ppm"]).tolist() == NUMBERS


def test_text_may_stand_for_the_file():
    assert read_table("absent.xlsx", text=EUROPEAN).numbers(["volts", "ppm"]).tolist() == NUMBERS


def test_every_number_is_read_to_the_last_bit(table):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=4000) * 10.0 ** rng.integers(-25, 25, 4000)).tolist()
    values += [np.nextafter(2.0**power, side) for power in range(-20, 64) for side in (0, 2.0**power, np.inf)]
    cells = [format(value, style) for value in values for style in (".17g", ".18e", ".6E", ".3f", ".20f")]
    cells += [str(2**53 + 1), str(2**64 + 1), "4503599627370497.5", "1e0000001", "5.", "-.5", "+1", " 2 "]
    read = table("step,v\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert read.numbers(["v"])[:, 0].tolist() == list(map(float, cells))


def test_odd_rows_deep_in_a_long_log_are_found_and_the_rest_keep_their_place(table, caplog, monkeypatch):
    for module in (columns, records):
        monkeypatch.setattr(module, "BLOCK_BYTES", 50_001)
    lines = [f"{row},{row / 8},é{row % 7}" for row in range(2, 60_000)]
    odd = {30_000: "t,v,tag", 40_000: ",,", 50_000: "7", 50_001: "1,2,a,3", 50_002: "50002,n/a"}
    for row, line in odd.items():
        lines[row - 2] = line
    read, values = table("\n".join(["t,v,tag", *lines])).complete(["v", "t"])
    assert read.rows.tolist() == [row for row in range(2, 60_000) if row not in odd]
    assert (values == read.rows[:, None] / [8, 1]).all()
    assert read.text("tag") == [f"é{row % 7}" for row in read.rows]
    assert all(f"(row {row})" in caplog.text for row in odd.keys() - {40_000})


def test_air_quality_as_published(data):
    read = read_table(data / "air_quality/AirQualityUCI.csv", missing=[-200])
    assert (len(read), len(read.names)) == (9357, 15)
    assert read.numbers(["CO(GT)", "AH"])[0].tolist() == [2.6, 0.7578]
    assert np.isnan(read.numbers(["CO(GT)"])).sum() == 1683
    assert set(np.diff(read.times("Date", "Time"))) == {np.timedelta64(1, "h")}


@pytest.mark.parametrize(
    ("name", "rows", "column", "first"),
    [
        ("no_header", 400, "column_1", 0.020004),
        ("semicolons_decimal_commas", 180, "MQ 3", 0.9767),
        ("units_in_cells", 23, "B1 - Gas Resistance", 602.35),
    ],
)
def test_logs_as_their_authors_saved_them(data, name, rows, column, first):
    read = read_table(data / f"logs/{name}.csv")
    assert len(read.complete(read.numeric_names())[0]) == rows
    assert read.numbers([column])[0, 0] == first
