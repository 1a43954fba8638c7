"""One prior for a new company, from other companies' posteriors of the same parameter."""

from typing import NamedTuple

import numpy as np

# More would chase sampling noise in the parameters that the data say little about.
_STEPS = 8


class Normal(NamedTuple):
    mean: float
    sd: float

    def log_kernel(self, values: np.ndarray) -> np.ndarray:
        return -(((values - self.mean) / self.sd) ** 2) / 2


def pool(draws: np.ndarray, used: Normal) -> Normal:
    """The distribution of the next company's value, by steps of EM on a normal hierarchy.

    Each row holds the draws of a company that was fitted under the prior `used`. Reweighting
    them gives its posterior under each new prior, so the steps need no new fits.
    """
    prior = used
    for _ in range(_STEPS):
        log_weights = prior.log_kernel(draws) - used.log_kernel(draws)
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        means = np.average(draws, axis=1, weights=weights)
        within = np.average((draws - means[:, None]) ** 2, axis=1, weights=weights).mean()
        between = means.var(ddof=1) * (1 + 1 / len(draws))
        prior = Normal(float(means.mean()), float(np.sqrt(within + between)))
    # A few companies that happen to agree say no more than all their data together.
    information = max(np.sum(1 / draws.var(axis=1) - used.sd**-2), 0)
    return Normal(prior.mean, max(prior.sd, float(information + used.sd**-2) ** -0.5))
