"""`runoff.predict`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..runs.exporting import write_table
from ..runs.run import Run
from ..runs.running import predicted
from ..runs.saving import load


def predict(
    run: str | Path | Run,
    *,
    ahead: int = 0,
    to_lag: int | None = None,
    future: Any = None,
    set: Mapping[str, Any] | None = None,
    draws_out: str | Path | None = None,
) -> Run:
    """Predict from a fit, under a scenario if `future` or `set` give one."""
    run = load(run)
    fitted = run.fitted.under(set or {})
    extended = None if future is None else fitted.table.extended(future)
    record = {**run.record, "set": {**run.record.get("set", {}), **(set or {})}}
    found = predicted(fitted, record, ahead, to_lag, extended)
    if draws_out is not None:
        write_table(found.draws(), Path(draws_out))
    return found
