"""`runoff.fit`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...backends.problem import Progress
from ..interface import FitOptions, to_stderr
from ..predictors import Spec, load_predictor
from ..reading import ReadOptions, read_table
from ..runs.run import Run
from ..runs.running import run_on
from ..runs.saving import require_free


def fit(
    spec: Spec,
    data: Any,
    *,
    set: Mapping[str, Any] | None = None,
    backend: str = "pymc",
    seed: int = 1,
    chains: int = 4,
    draws: int = 1000,
    jobs: int | None = None,
    out: str | Path | None = None,
    predict: bool = True,
    progress: Progress = to_stderr,
    **reading: Any,
) -> Run:
    """Fit a spec to a file or a DataFrame, check convergence, and develop triangles to ultimate.

    The other keywords are the reading flags, such as `col`, `where` and `as_of`.
    """
    predictor = load_predictor(spec, set)
    options = FitOptions(backend, seed, chains, draws, jobs or os.cpu_count() or 1)
    if out is not None:
        require_free(Path(out))
    table = read_table(data, predictor.request, ReadOptions(**reading))
    progress(table.summary())
    record = {
        "spec": str(spec) if isinstance(spec, str | Path) else predictor.name,
        "data": table.source,
        "set": dict(set or {}),
        "reading": {flag: value for flag, value in reading.items() if value not in (None, (), {})},
    }
    run = run_on(predictor, table, options, progress, record, predict)
    if out is not None:
        run.save(out)
    return run
