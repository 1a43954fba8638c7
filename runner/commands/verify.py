"""`runoff.verify`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backends import BACKENDS, driver
from ...backends.problem import Progress
from ...dsl.diagnostics import RunoffError
from ..binding.arrays import Arrays
from ..evaluating.evaluation import Replay
from ..fitting.predictor import ModelPredictor
from ..fitting.starts import possible_starts
from ..interface import FitOptions, to_stderr
from ..predictors import Spec, load_predictor
from ..reading import ReadOptions, read_table

TOLERANCE = 1e-8
_POINTS = 12


@dataclass(frozen=True)
class Verification:
    model: str
    differences: Mapping[str, float]
    """Between each back end and the evaluator."""

    @property
    def max_relative_difference(self) -> float:
        return float(np.max(list(self.differences.values())))

    @property
    def passed(self) -> bool:
        return self.max_relative_difference <= TOLERANCE

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "passed": self.passed,
            "max_relative_difference": self.max_relative_difference,
            "differences": dict(self.differences),
            "points": _POINTS,
        }


def verify(
    spec: Spec,
    data: Any,
    *,
    set: Mapping[str, Any] | None = None,
    seed: int = 1,
    backends: Sequence[str] = BACKENDS,
    progress: Progress = to_stderr,
    **reading: Any,
) -> Verification:
    """Compare the back ends' log densities with the evaluator's, at random points.

    Each drops constants of its own, so what is compared is the change from the likeliest point.
    """
    predictor = load_predictor(spec, set)
    if not isinstance(predictor, ModelPredictor):
        raise RunoffError(
            f"error: `{predictor.name}` has no log density of its own: verify a model"
        )
    table = read_table(data, predictor.request, ReadOptions(**reading))
    arrays = Arrays(predictor.program(), predictor.bind(table))
    points = possible_starts(arrays, _POINTS, FitOptions(seed=seed).rng("verify"))
    expected = log_posterior(arrays, points)
    base, differences = expected.argmax(), {}
    for backend in backends:
        found = driver(backend).log_density(
            arrays.problem(predictor.sampling_code(backend)), points, progress
        )
        gaps = (found - found[base]) - (expected - expected[base])
        differences[backend] = float(np.max(abs(gaps) / np.maximum(abs(expected), 1)))
    return Verification(predictor.name, differences)


def log_posterior(arrays: Arrays, points: Mapping[str, np.ndarray]) -> np.ndarray:
    """The evaluator's, at points in the sampler's own variables, each shaped (point, cell)."""
    cells = {step.variable: arrays.sampled(step.variable) for step in arrays.parameters}
    values = {step.variable: points[step.name].T for step in arrays.parameters}
    replay = Replay(
        arrays.plan, cells, values, max((len(each) for each in points.values()), default=1)
    )
    terms = [
        (replay.weights(name) * replay.log_lik(name)).sum(axis=0) for name in arrays.plan.scored
    ]
    return np.sum([*terms, *map(replay.log_prior, cells)], axis=0)
