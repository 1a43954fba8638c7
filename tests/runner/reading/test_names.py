"""Matching a file's headers to a spec's names."""

import pytest
from reading_samples import CELL, PAID_AND_PREMIUM, REPORTED, base, base_cells, cells, read
from runoff import RunoffError
from runoff.runner.reading import Column, Request
from runoff.runner.reading.names import meaning

MEANINGS = {
    "origin": ["AY", "AccidentYear", "acc_yr", "Date of Loss", "Origin Period", "ACCIDENTYEAR"],
    "other origin": ["UW Year", "Policy Year", "Year of Account", "Underwriting Quarter"],
    "lag": ["DevelopmentLag", "Age (months)", "Dev Period", "Months", "DY", "Maturity"],
    "valuation": ["As of", "Eval Date", "Calendar Year", "as_at_date", "Valuation"],
    "transaction": ["Payment Date", "trans_dt", "Date Paid"],
    "paid": [
        "CumPaidLoss_C",
        "Paid ($000s)",
        "Paid to date",
        "Paid in year",
        "Paid Loss & ALAE",
        "Inc Paid",
    ],
    "reported": ["IncurLoss_C", "Case Incurred", "Reported Claims", "Cum Inc"],
    "premium": ["EarnedPremNet_C", "NEP", "Premium (£)"],
    None: ["Paid Count", "Paid ALAE", "Written Premium", "Case Reserves", "y", "Policy", "LDF"],
}


@pytest.mark.parametrize("kind", MEANINGS)
def test_meanings(kind):
    assert {header: meaning(header) for header in MEANINGS[kind]} == dict.fromkeys(
        MEANINGS[kind], kind
    )


@pytest.mark.parametrize("bulk", ["BulkLoss", "IBNR"])
def test_incurred_beside_bulk_is_not_certain(bulk):
    frame = base().rename(columns={"reported": "Incurred Loss"}).assign(**{bulk: 5})
    with pytest.raises(RunoffError, match="--col 'reported=Incurred Loss'"):
        read(frame, REPORTED)
    table = read(frame, REPORTED, col={"reported": "Incurred Loss"})
    assert cells(table, "reported") == base_cells("reported")
    assert "reported" not in read(frame, None).measures


def test_two_candidates_are_not_chosen_between():
    frame = base().rename(columns={"paid": "Gross Paid", "reported": "Net Paid"})
    with pytest.raises(RunoffError, match="'paid=Gross Paid'` or `--col 'paid=Net Paid'"):
        read(frame)


def test_the_only_loss_column_feeds_the_only_one_asked_for():
    frame = base().drop(columns="reported")
    assert cells(read(frame.rename(columns={"paid": "loss"}), PAID_AND_PREMIUM)) == base_cells()
    assert cells(read(frame, Request((Column("loss", CELL),), CELL)), "loss") == base_cells()
    with pytest.raises(RunoffError, match="--col reported=paid"):
        read(frame, REPORTED)


def test_col_overrides_a_column_of_the_same_name():
    assert cells(read(base(), col={"paid": "reported"})) == base_cells("reported")


def test_col_names_dimensions():
    frame = base().rename(columns={"accident_year": "Anfalljahr", "lag": "Abwicklung"})
    with pytest.raises(RunoffError, match="--col origin=COLUMN"):
        read(frame)
    assert cells(read(frame, col={"origin": "Anfalljahr", "lag": "abwicklung"})) == base_cells()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"col": {"paid": "piad"}}, "did you mean `paid`"),
        ({"col": {"reported": "paid"}}, "spec's name comes first"),
        ({"where": {"lag": 9}}, "no row has `9` in `lag`, which holds `1`"),
        ({"incremental": "payd"}, "no column `payd`"),
        ({"as_of": 2010}, "the data start in 2018"),
        ({"as_of": "soon"}, "does not fit the data's labels"),
    ],
)
def test_mistaken_flags(flags, said):
    with pytest.raises(RunoffError, match=said):
        read(base(), **flags)


def test_control_codes_in_a_file_are_not_echoed():
    frame = base().astype({"paid": object})
    frame.loc[3, "paid"] = "\x1b[2J"
    with pytest.raises(RunoffError, match=r"`\\x1b\[2J`"):
        read(frame)
