"""Scores forecasts of the next origin's paid loss ratio at lag 10, on Meyers' 200 triangles.

Usage: python benchmarks/forecasts.py DATA_FOLDER [--every N] [--jobs N] [--keep DIR]

Every method starts from the same developed ultimates, so each triangle is developed once a date.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from runoff import RunoffError
from runoff.runner.interface import FitOptions, Fitted, Predictor, quietly
from runoff.runner.parallel.store import Store
from runoff.runner.parallel.tasks import Failure, run_all
from runoff.runner.pipelines.forecasting import PipelineFit
from runoff.runner.predictors import load_predictor
from runoff.runner.reading import ReadOptions, Table, read_table
from runoff.runner.scoring.measures import crps, error_of_sum, percentiles
from scipy import stats

SPECS = Path(__file__).parent / "forecast_specs"
YEARS = (1994, 1995, 1996)
OPTIONS = FitOptions(chains=1, draws=400)
JOINT_EVERY = 3
"""Joint draws take twelve fits, so they are tried on one triangle in so many."""
BASELINES = {"last year": 1, "five-year mean": 5}


def fit(part: Predictor, table: Table, options: FitOptions) -> Fitted:
    return part.fit(table, options, quietly)


def trailing_mean(ratios: np.ndarray, years: int) -> np.ndarray:
    """Normal draws around it, with the spread of the errors that it made on earlier origins."""
    means = pd.Series(ratios).rolling(years, min_periods=1).mean().to_numpy()
    spread = np.sqrt(np.mean((ratios[1:] - means[:-1]) ** 2))
    return stats.norm.ppf((np.arange(OPTIONS.draws) + 0.5) / OPTIONS.draws, means[-1], spread)


def forecasts(squares: pd.DataFrame, year: int) -> dict:
    """For one line: each method's draws of each company's loss ratio, and the stack's weights."""
    names = ("stacked", "industry_first", "joint")
    stacked, industry_first, joint = (load_predictor(SPECS / name) for name in names)
    # With a flat trend, `many_programs` shows what pooling alone adds.
    table = read_table(squares.assign(trend=1.0), stacked.request, ReadOptions(as_of=year))
    developed = stacked.developed(table, OPTIONS, fit)
    develop, blend = developed.fits["develop"], stacked.forecast_from(developed, OPTIONS, fit)

    def reusing(done: Fitted):  # noqa: ANN202
        return lambda part, *given: done if part.name == done.predictor.name else fit(part, *given)

    fits = {
        name: PipelineFit(stacked, table, OPTIONS, {"develop": develop, "forecast": member})
        for name, member in blend.forecasts[0].fits.items()
    }
    trended = industry_first.developed(table, OPTIONS, reusing(develop))
    fits |= {"industry_first": industry_first.forecast_from(trended, OPTIONS, fit), "stack": blend}
    draws = {
        (name, company): own
        for name, each in fits.items()
        for company, own in zip(
            each.loss_ratios.cells["company"], each.loss_ratios.draws, strict=True
        )
    }
    for company, past in developed.history().frame.groupby("company"):
        for name, years in BASELINES.items():
            draws[name, company] = trailing_mean((past["loss"] / past["premium"]).to_numpy(), years)
    for group in develop.predictor.groups(table)[::JOINT_EVERY]:
        own, key = develop.fits[group.name], ("joint_draws", group.labels["company"])
        draws[key] = np.full(OPTIONS.draws, np.nan)
        with suppress(RunoffError):
            alone = joint.developed(own.table, OPTIONS, reusing(own))
            draws[key] = joint.forecast_from(alone, OPTIONS, fit).loss_ratios.draws[0]
    return {"draws": draws, "weights": blend.details()["forecast_weights"]}


def scored(draws: dict, squares: pd.DataFrame, year: int) -> pd.DataFrame:
    ends = squares[(squares["accident_year"] == year + 1) & (squares["lag"] == 10)]
    rows = pd.DataFrame(draws.keys(), columns=["method", "company"]).merge(ends, how="left")
    values, outcomes = np.array(list(draws.values())), (rows["paid"] / rows["premium"]).to_numpy()
    covered = abs(percentiles(values, outcomes) - 50) <= 45
    return rows.assign(year=year, crps=100 * crps(values, outcomes), covered=100.0 * covered)


def comparison(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    """On the cases that every method has. Standard errors allow for a triangle's three dates."""
    wide = rows.pivot(
        index=["line", "company", "year"], columns="method", values=["crps", "covered"]
    )
    failed, wide = wide["crps"].isna().sum(), wide.dropna()
    triangles = wide.groupby(["line", "company"]).ngroup().to_numpy()
    gaps = wide["crps"].sub(wide["crps"][reference], axis=0) / len(wide)
    columns = {
        "cases": len(wide),
        "failed": failed,
        "CRPS": wide["crps"].mean(),
        f"less {reference}": gaps.sum(),
        "se": gaps.apply(lambda gap: error_of_sum(gap.to_numpy(), triangles)),
        "90% covers": wide["covered"].mean(),
    }
    return pd.DataFrame(columns).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one company in so many")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which a stopped run resumes")
    flags = parser.parse_args()
    book = pd.read_csv(flags.folder / "meyers_200_cells.csv", dtype={"company": str})
    place = book.groupby("line")["company"].transform(lambda labels: pd.factorize(labels)[0])
    book = book[place % flags.every == 0]
    tasks = {(line, year): (own, year) for year in YEARS for line, own in book.groupby("line")}
    store, parts, weights = flags.keep and Store(flags.keep, lambda _: str(flags.every)), [], {}
    for key, found in run_all(forecasts, tasks, jobs=flags.jobs, store=store, progress="lines"):
        if isinstance(found, Failure):
            raise SystemExit(f"{key}: {found.details or found.message}")
        parts.append(scored(found["draws"], *tasks[key]))
        weights[key] = found["weights"]
    rows = pd.concat(parts)
    whole = rows[rows["method"] != "joint_draws"]
    tried = rows[rows["method"] == "joint_draws"][["line", "company", "year"]]
    pair = rows[rows["method"].isin([*BASELINES, "state_space", "joint_draws"])].merge(tried)
    for table in (
        *(comparison(whole, reference) for reference in (*BASELINES, "state_space")),
        whole.pivot_table("crps", "method", "line").round(2),
        whole.pivot_table("crps", "method", "year").round(2),
        pd.DataFrame(weights).mean(axis=1).round(2).rename("mean weight"),
        comparison(pair, "state_space"),
    ):
        print(table.to_string(), end="\n\n")


if __name__ == "__main__":
    main()
