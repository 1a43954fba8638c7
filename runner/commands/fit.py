"""`runoff.fit`."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

from ...backends.problem import Progress
from ...dsl.diagnostics import RunoffError
from ..books.book import Book
from ..books.running import fit_book
from ..checks.models import load_model
from ..fitting.predictor import ModelFit
from ..interface import FitOptions, to_stderr
from ..predictors import Spec, load_predictor
from ..reading import ReadOptions
from ..reading.context import read_with_context
from ..runs.run import Run
from ..runs.running import run_on
from ..runs.saving import require_free


@overload
def fit(spec: Spec, data: Any, *, by: str | Sequence[str], **keywords: Any) -> Book: ...
@overload
def fit(spec: Spec, data: Any, *, by: None = None, **keywords: Any) -> Run: ...
def fit(
    spec: Spec,
    data: Any,
    *,
    set: Mapping[str, Any] | None = None,
    backend: str = "pymc",
    seed: int = 1,
    chains: int = 4,
    draws: int = 1000,
    by: str | Sequence[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    predict: bool = True,
    checks: bool = False,
    report: str | Path | None = None,
    progress: Progress = to_stderr,
    **reading: Any,
) -> Run | Book:
    """Fit a spec to a file or a DataFrame, check convergence, and develop triangles to ultimate.

    With `by` the result is a book, of one run for each segment.
    The other keywords are the reading flags, such as `col`, `where` and `as_of`.
    """
    predictor = load_predictor(spec, set)
    options = FitOptions(backend, seed, chains, draws, jobs or os.cpu_count() or 1)
    how = ReadOptions(by=by or (), **reading)
    if scheduler is not None and not how.by:
        raise RunoffError("error: `--scheduler` shares out segments, so it needs `--by`")
    if checks and how.by:
        raise RunoffError(
            "error: `--checks` looks at one fit\nhint: choose a segment with `--where`"
        )
    if checks:
        load_model(predictor, None, "--checks")
    folder = None if out is None else Path(out)
    if folder and not how.by:
        require_free(folder)
    if report is not None:
        from ..reports.files import require_writable

        require_writable(Path(report))
    table = read_with_context(data, predictor.request, how)
    progress(table.summary())
    record = {
        "spec": str(spec) if isinstance(spec, str | Path) else predictor.name,
        "data": table.source,
        "file": _file(data),
        "set": dict(set or {}),
        "reading": {flag: value for flag, value in reading.items() if value not in (None, (), {})},
    }
    if how.by:
        book = fit_book(
            predictor, table, how.by, options, progress, record, predict, scheduler, folder
        )
        return _reported(book, report, progress)
    run = run_on(predictor, table, options, progress, record, predict)
    if checks and isinstance(run.fitted, ModelFit):
        from ..checks.fit_checks import FitChecks

        run = replace(run, checks=FitChecks(run.fitted.posterior))
    if folder:
        run.save(folder)
    return _reported(run, report, progress)


def _reported[R: Run | Book](run: R, path: str | Path | None, progress: Progress) -> R:
    if path is not None:
        from .report import report

        report(run, out=path)
        progress(f"Wrote {path}.")
    return run


def _file(data: Any) -> dict[str, str] | None:
    if not isinstance(data, str | Path) or not Path(data).is_file():
        return None
    with Path(data).open("rb") as file:
        return {"path": str(data), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
