"""Samples quickly first, then with ever more care until the fit converges."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ...backends import driver
from ...backends.problem import Progress, Samples, Settings
from ...dsl.diagnostics import RunoffError
from ...dsl.ir import Distribution, Draw
from ...dsl.lowering.sampling import centring
from ..binding.arrays import Arrays
from ..binding.bound import Bound
from ..binding.plan import Plan
from ..evaluating.evaluation import evaluate
from ..interface import FitOptions
from .posterior import Posterior
from .starts import Starts, possible_starts
from .verdict import MIN_ESS, Diagnostics

if TYPE_CHECKING:
    from .predictor import ModelPredictor


@dataclass(frozen=True)
class Attempt:
    settings: Settings
    thin: int = 1
    """It draws this many for each that it keeps."""


@dataclass(frozen=True)
class Sampled:
    posterior: Posterior
    diagnostics: Diagnostics
    seconds: dict[str, float]


def _attempts(options: FitOptions) -> Iterator[Attempt]:
    first = Settings(options.seed, options.chains, options.draws, cores=options.cores)
    yield Attempt(first)
    if options.total_draws > MIN_ESS:
        yield Attempt(replace(first, warmup=500, target_accept=0.96), thin=2)
        yield Attempt(replace(first, warmup=1000, target_accept=0.995, metric="diagonal"), thin=4)


def sample(
    predictor: "ModelPredictor", bound: Bound, options: FitOptions, progress: Progress
) -> Sampled:
    seconds = {"compile": 0.0, "sample": 0.0}
    best: Sampled | None = None
    for count, attempt in enumerate(_attempts(options), 1):
        tuning = None
        if best is not None:
            progress(f"Trying again with safer settings: {best.diagnostics.troubles[0]}")
            tuning = _centring(predictor, best.posterior)
        arrays = Arrays(predictor.program(tuned=bool(tuning)), bound, tuning)
        code = predictor.sampling_code(options.backend, tuned=bool(tuning))
        samples = _run(arrays, code, attempt, options, progress)
        seconds["compile"] += samples.compile_seconds
        seconds["sample"] += samples.sample_seconds
        posterior = _posterior(arrays, bound, samples, attempt.thin, options)
        found = Sampled(posterior, posterior.diagnostics(), seconds)
        best = min(found, best or found, key=_badness)
        best = replace(best, diagnostics=replace(best.diagnostics, attempts=count))
        if best.diagnostics.converged:
            break
    assert best is not None
    return best


def _badness(sampled: Sampled) -> tuple[int, float]:
    return len(sampled.diagnostics.troubles), sampled.diagnostics.max_r_hat


def _run(
    arrays: Arrays, code: str, attempt: Attempt, options: FitOptions, progress: Progress
) -> Samples:
    problem, rng = arrays.problem(code), options.rng("starts")
    settings = replace(attempt.settings, draws=options.draws * attempt.thin)
    starts = Starts(arrays, options.chains, rng).unknowns()
    if not any(values.size for values in starts.values()):
        nothing = {name: np.empty((options.chains, settings.draws, 0)) for name in starts}
        return Samples(
            nothing, {"diverging": np.zeros((options.chains, settings.draws), bool)}, 0, 0
        )
    try:
        return driver(options.backend).sample(problem, settings, starts, progress)
    except RunoffError:
        # Looking for a start that has a density takes SciPy, so it waits until it is needed.
        starts = possible_starts(arrays, options.chains, rng)
        return driver(options.backend).sample(problem, settings, starts, progress)


def _posterior(
    arrays: Arrays, bound: Bound, samples: Samples, thin: int, options: FitOptions
) -> Posterior:
    """From what the sampler drew to the parameters as the spec has them."""
    cells = {step.variable: arrays.sampled(step.variable) for step in arrays.parameters}
    drawn = {
        step.variable: samples.values[step.name][:, ::thin].reshape(options.total_draws, -1).T
        for step in arrays.parameters
        if len(cells[step.variable])
    }
    plan = Plan(arrays.layout, bound.reached, known=cells)
    stats = {name: values[:, ::thin] for name, values in samples.stats.items()}
    # A kept draw answers for the divergences of those that were dropped after it.
    stats["diverging"] = samples.stats["diverging"].reshape(options.chains, -1, thin).any(axis=-1)
    return Posterior(
        bound, options, evaluate(plan, drawn, options.total_draws, options.rng("")), stats
    )


def _centring(predictor: "ModelPredictor", posterior: Posterior) -> dict[str, np.ndarray]:
    """Centre each cell as far as the data, and not its prior, determine it."""
    tuned, found = predictor.program(tuned=True).model, {}
    evaluation = posterior.evaluation("centring")
    for task in posterior.bound.plan.tasks:
        draw, index = (
            task.case.value,
            posterior.bound.layout.model[task.name].cases.index(task.case),
        )
        if not isinstance(draw, Draw) or not isinstance(draw.law, Distribution):
            continue
        for read in tuned[task.name].cases[index].reads:
            if read.name in map(centring, tuned.variables):
                prior = np.median(evaluation.on(task, draw.law.args[-1]) ** 2, axis=1)
                share = 1 - evaluation.read(task.name, task.cells).var(axis=1) / prior
                cells = found.setdefault(read.name, np.zeros(evaluation.space(task.name).size))
                cells[task.cells] = share.clip(0, 1)
    return found if any(shares.max() > 0.5 for shares in found.values()) else {}
