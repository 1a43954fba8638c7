"""`runoff.sensitivity`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...backends.problem import Progress
from ...dsl.diagnostics import RunoffError
from ..arguments import several
from ..checks.changes import varied
from ..checks.files import folder_of
from ..checks.models import load_model
from ..checks.reserves import Reserve
from ..checks.sensitivity import Sensitivity
from ..checks.tracking import Tracker
from ..checks.workers import Workers
from ..interface import FitOptions, to_stderr
from ..predictors import Spec
from ..reading import ReadOptions, read_table


def sensitivity(
    spec: Spec,
    data: Any,
    *,
    of: str | Sequence[str] = (),
    vary: Mapping[str, Sequence[Any]] | None = None,
    leave_out: str | Sequence[str] = (),
    power: float = 4.0,
    set: Mapping[str, Any] | None = None,
    backend: str = FitOptions.backend,
    seed: int = FitOptions.seed,
    chains: int = FitOptions.chains,
    draws: int = FitOptions.draws,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: Progress = to_stderr,
    **reading: Any,
) -> Sensitivity:
    """How the reserve, or the quantities named in `of`, move with the model's inputs.

    Each prior is raised to `power` and to one over it; each label of the
    dimensions in `leave_out` is left out; and each constant in `vary` takes its values.
    """
    if not power > 1:
        raise RunoffError("error: `power` must be above 1")
    predictor, options = (
        load_model(spec, set, "sensitivity"),
        FitOptions(backend, seed, chains, draws),
    )
    Sensitivity.files_at(out)
    workers = Workers(jobs, scheduler, folder_of(out), set)
    table = read_table(data, predictor.request, ReadOptions(**reading))
    progress(table.summary())
    bound = predictor.bind(table)
    tracker = Tracker(bound, Reserve.of(predictor, table), several(of))
    constants = list(varied(predictor, bound, vary or {}))
    fitted = predictor.fit(table, options, progress, tracker.targets)
    found = Sensitivity(fitted, tracker, power, several(leave_out), constants, workers)
    found.save(out)
    return found
