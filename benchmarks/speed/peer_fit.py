"""Fits the CSR model of `ibnr` to each triangle of a file. It runs in the peer's environment.

    python peer_fit.py CELLS.csv stan|pymc

The settings are the package's own, but for runoff's 4 chains of 1,000 draws.
"""

import json
import sys

import pandas as pd
from ibnr import Triangle
from ibnr.gallery.bayesian.meyers_csr.model import MeyersCSR

path, backend = sys.argv[1:]
cells = pd.read_csv(path).rename(columns={"paid": "paid_loss", "premium": "earned_premium"})
cells["origin_period"] = pd.to_datetime(cells["accident_year"].astype(str) + "-01-01")
valued = cells["accident_year"] + cells["lag"] - 1
cells["eval_date"] = pd.to_datetime(valued.astype(str) + "-12-31")
cells["dev_lag"] = 12 * cells["lag"]

fits = []
for (line, company), rows in cells.groupby(["line", "company"]):
    triangle = Triangle.from_long(rows, fields=["paid_loss", "earned_premium"], segments=["line"])
    model = MeyersCSR().fit(
        triangle,
        as_of="1997-12-31",
        backend=backend,
        iter_sampling=1000,
        seed=1,
    )
    total = model.predict(seed=1).samples[:, -1]
    report = {"segment": [line, str(company)], "ultimate": total.mean(), **model.convergence()}
    fits.append(report)
print(json.dumps(fits, default=float))
