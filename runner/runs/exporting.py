"""Writes a table for other programs to read."""

from pathlib import Path

import pandas as pd


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Parquet if the name says so, else CSV."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() in (".parquet", ".pq"):
        table.to_parquet(path, index=False)
    else:
        as_text(table).to_csv(path, index=False)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before each label that a spreadsheet would run as a formula."""

    def guarded(label: object) -> object:
        text = str(label)
        runs = text.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{text}" if runs and not text[1:].replace(".", "", 1).isdecimal() else label

    labels = table.select_dtypes(exclude="number")
    return table.assign(
        **{str(name): labels[name].astype("category").map(guarded) for name in labels}
    )
