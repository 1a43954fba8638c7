"""Summaries of draws."""

import numpy as np
import pandas as pd

from .content import Column, percent, percentile_key

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95, 0.995)


def summarised(draws: pd.DataFrame, has_mean: bool = True, has_range: bool = True) -> pd.DataFrame:
    """Mean, sd and percentiles of each row. A value that is certain is given exactly."""
    values = np.sort(draws.to_numpy())
    found = pd.DataFrame(np.nan, draws.index, ["mean", "sd", *map(percentile_key, LEVELS)])
    certain = values[:, 0] == values[:, -1]
    with np.errstate(all="ignore"):
        if has_mean:
            found["mean"] = np.where(certain, values[:, 0], values.mean(axis=1))
        if has_mean and has_range:
            found["sd"] = np.where(certain, 0, values.std(axis=1, ddof=1))
        if has_range:
            found.iloc[:, 2:] = np.quantile(values, LEVELS, axis=1).T
    return found


def percentiles(*levels: float) -> list[Column]:
    return [Column(percentile_key(level), percent(level)) for level in levels]


def tail_mean(draws: np.ndarray, level: float) -> float:
    """TVaR: the mean of the worst `1 - level` of the draws, counting a part of one if need be."""
    weights = np.clip(len(draws) * (1 - level) - np.arange(len(draws)), 0, 1)
    return float(np.average(np.sort(draws)[::-1], weights=weights))


def ratio(top: pd.Series, bottom: pd.Series) -> pd.Series:
    return top / bottom.where(bottom > 0)
