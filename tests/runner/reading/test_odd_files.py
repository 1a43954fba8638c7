import pandas as pd
import pytest
import runoff
import xlsxwriter
from runoff.dsl.library import SHIPPED
from runoff.runner.reading.sources import load

TRIANGLE = SHIPPED.parent / "examples" / "triangle.csv"


def test_a_stray_cell_far_below_the_table_costs_no_memory(tmp_path):
    path = tmp_path / "stray.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(TRIANGLE.read_text().splitlines()):
            sheet.write_row(row + 2, 1, line.split(","))
        sheet.write("B200000", "checked")
    (cells,) = (sheet.cells for sheet in load(path))
    assert len(cells) < 2000
    assert cells.loc[200_000, 1] == "checked"
    assert runoff.read(path).latest() == runoff.read(TRIANGLE).latest()


def test_rows_of_bare_commas_are_not_held(tmp_path):
    head, *rows = TRIANGLE.read_text().splitlines()
    gap = ["," * head.count(",")] * 50_000
    path = tmp_path / "gaps.csv"
    path.write_text("\n".join([head, *rows[:5], *gap, *rows[5:], *gap]))
    (cells,) = (sheet.cells for sheet in load(path))
    assert len(cells) < 3000
    assert ",".join(cells.loc[50_007]) == rows[5]
    assert runoff.read(path).latest() == runoff.read(TRIANGLE).latest()


@pytest.mark.filterwarnings("error")
def test_growth_from_almost_nothing_raises_no_warning():
    frame = pd.DataFrame({"origin": [2020, 2020, 2021], "lag": [1, 2, 1], "paid": [1e-310, 9, 5]})
    assert runoff.read(frame).latest() == {"paid": 14}


@pytest.mark.parametrize("huge", [1e308, "1e308", "-1e101"])
def test_an_amount_that_would_overflow_is_refused(huge):
    paid = [huge, *map(type(huge), (9, 5))]
    frame = pd.DataFrame({"origin": [2020, 2020, 2021], "lag": [1, 2, 1], "paid": paid})
    with pytest.raises(runoff.RunoffError, match=r"row 1.*not a number"):
        runoff.read(frame)


def test_years_in_another_scripts_digits():
    def read(year):
        return runoff.read(pd.DataFrame({"origin": ["2021", year], "lag": 1, "paid": [4, 5]}))

    assert read("\u0662\u0660\u0662\u0662").to_frame().equals(read("2022").to_frame())
    with pytest.raises(runoff.RunoffError):
        read("2022\u0663")
