"""Reads a long table."""

from typing import Any

import pandas as pd

from .axes import Lags, period_axis
from .periods import parse_moments
from .request import ReadOptions, Request
from .table import Table


def read_table(source: Any, request: Request | None, options: ReadOptions) -> Table:
    raw = source if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    raw = raw.rename(columns={header: name for name, header in options.col.items()})
    raw = raw.rename(columns={"accident_year": "origin", "incurred": "reported"})
    for name, values in options.where.items():
        raw = raw[raw[name].astype("str").isin(map(str, values))]
    raw = raw.reset_index(drop=True)
    names = (
        [c.name for c in request.columns] if request else ["paid", "reported", "premium", "loss"]
    )
    if "loss" in raw and names[0] not in raw and request:
        raw = raw.rename(columns={"loss": names[0]})
    frame = pd.DataFrame({n: raw[n].astype(float if n in names else "str") for n in raw})
    axes = {}
    if "origin" in frame:
        axes["origin"], frame["origin"] = period_axis(parse_moments(list(frame["origin"])))
    if "lag" in frame:
        months = axes["origin"].months
        axes["lag"], frame["lag"] = Lags(months=months, first_age=months), raw["lag"].astype(int)
    dims = (*request.dims, *request.optional_dims, *options.by) if request else options.by
    groups = tuple(dim for dim in dict.fromkeys(dims) if dim in frame and dim not in axes)
    table = Table(frame, axes, groups=groups)
    if options.as_of is not None:
        table = table.as_of(options.as_of, request.known if request else ())
    return table if options.by else table.checked(request)
