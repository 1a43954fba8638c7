"""Warm-up in stages, between which the chains pool what they have learnt of the posterior's shape.

Stan alone learns from one chain's draws. All chains' draws and gradients give a better metric
for a tenth of the work.
"""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ..problem import MAX_DEPTH, Settings

_FEWEST_TO_POOL = 100
_SHORT = 200
_RIDGE = 1e-5
_LARGEST_DENSE = 300
"""Stan factorises a dense metric at every draw, which past this size costs more than it saves."""


@dataclass(frozen=True)
class Stage:
    warmup: int
    windows: tuple[int, int, int]
    """Iterations before, in and after Stan's own first window for learning a metric."""
    target_accept: float
    max_depth: int
    draws: int = 0


def plan_stages(settings: Settings, size: int) -> list[Stage]:
    """The stages that share `settings.warmup`, of which only the last keeps draws."""
    total, depth = settings.warmup, MAX_DEPTH
    if total < _FEWEST_TO_POOL or size == 0:
        return [Stage(total, (75, 25, 50), settings.target_accept, depth, settings.draws)]
    first, second, third = total // 4, total // 5, total * 3 // 10
    last = total - first - second - third
    # Long trajectories are wasted while the metric is still rough.
    shallow = 5 if total <= _SHORT else 6
    return [
        Stage(first, (first // 4, first // 4, first - 2 * (first // 4)), 0.8, shallow),
        Stage(second, (0, 0, second), 0.8, shallow),
        Stage(third, (0, 0, third), 0.8, shallow),
        Stage(last, (0, 0, last), settings.target_accept, depth, settings.draws),
    ]


def pooled_metric(positions: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """The inverse metric, a vector or a matrix, from arrays shaped (chain, iteration, cell).

    It is the geometric mean of the positions' covariance and the inverse of the gradients',
    as in nutpie. For a normal posterior that is exact, however little the chains have moved.
    """
    positions, gradients = _centred(positions), _centred(gradients)
    with np.errstate(all="ignore"):
        variance = positions.std(axis=0) / gradients.std(axis=0)
    variance = np.where(np.isfinite(variance) & (variance > 0), variance, 1.0)
    if variance.size > _LARGEST_DENSE:
        return variance
    scale = np.sqrt(variance)
    # The last bits, and so every draw, would otherwise depend on the number of threads.
    with threadpool_limits(1):
        spread, curvature = _covariance(positions / scale), _covariance(gradients * scale)
        root, inverse_root = _power(curvature, 0.5), _power(curvature, -0.5)
        metric = _power(inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root, 1)
    return (metric + metric.T) / 2 * np.outer(scale, scale)


def _centred(values: np.ndarray) -> np.ndarray:
    """Each chain about its own mean, without the first third, in which it may still be arriving."""
    settled = values[:, values.shape[1] // 3 :]
    return (settled - settled.mean(axis=1, keepdims=True)).reshape(-1, values.shape[2])


def _covariance(centred: np.ndarray) -> np.ndarray:
    return centred.T @ centred / len(centred) + _RIDGE * np.eye(centred.shape[1])


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    # Rounding can take the smallest eigenvalues below zero.
    return (vectors * np.maximum(values, values[-1] * 1e-14) ** exponent) @ vectors.T
