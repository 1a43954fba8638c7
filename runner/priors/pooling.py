"""One prior for a new company, from other companies' posteriors of the same parameter."""

from typing import NamedTuple

import numpy as np


class Normal(NamedTuple):
    mean: float
    sd: float


def pool(means: np.ndarray, variances: np.ndarray, used: Normal, start: Normal) -> Normal:
    """The distribution of the next company's value, in a normal hierarchy.

    Each company was fitted under the prior `used`, which is divided out to leave its likelihood.
    The hierarchy's centre and spread are integrated out, so few companies give a wide answer.
    Their priors share the variance of `start` equally, so no information gives `start` back.
    """
    precisions = _without_negatives(1 / variances - used.sd**-2)
    pulls = (means - used.mean) * (precisions + used.sd**-2)
    # Fits under `used` say little about values far outside it.
    spreads = used.sd * np.geomspace(1e-3, 3, 400)
    damping = 1 / (1 + np.outer(spreads**2, precisions))

    start_precision = 2 / start.sd**2
    centre_precision = damping @ precisions + start_precision
    centre = (damping @ pulls + start_precision * (start.mean - used.mean)) / centre_precision
    twice_log_density = (
        np.log(damping).sum(axis=1)
        + spreads**2 * (damping @ pulls**2 - start_precision)
        + centre**2 * centre_precision
        - np.log(centre_precision)
    )
    weights = spreads * np.exp((twice_log_density - twice_log_density.max()) / 2)
    shift = np.average(centre, weights=weights)
    variance = spreads**2 + 1 / centre_precision + (centre - shift) ** 2
    return Normal(float(used.mean + shift), float(np.average(variance, weights=weights) ** 0.5))


def _without_negatives(precisions: np.ndarray) -> np.ndarray:
    """Keeps their total: clipping alone would turn sampling noise into information."""
    clipped = precisions.clip(0)
    return clipped * (precisions.sum() / clipped.sum() if precisions.sum() > 0 else 0)
