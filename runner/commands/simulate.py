"""`runoff.simulate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...dsl.diagnostics import RunoffError
from ..checks.check import folder_of
from ..checks.models import constants_of, load_model
from ..checks.simulation import DATA_FILES, Simulation
from ..checks.simulator import Simulator
from ..interface import FitOptions
from ..predictors import Spec
from ..reading import ReadOptions
from ..reading.context import read_with_context


def simulate(
    spec: Spec,
    data: Any,
    *,
    parameters: Mapping[str, Any] | None = None,
    seed: int = 1,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    **reading: Any,
) -> Simulation:
    """Fake data in the shape of `data`, from chosen `parameters` and else from the prior.

    `set` takes constants and parameters alike.
    """
    if out is not None and Path(out).suffix.lower() not in DATA_FILES:
        folder_of(out)
    elif out is not None and Path(out).is_file() and Path(out).stat().st_size:
        # Nothing in a file tells earlier fake data from real data.
        hint = "choose another `--out`, or remove it"
        raise RunoffError(f"error: fake data would replace {out}\nhint: {hint}")
    predictor = load_model(spec, None, "simulate")
    constants = constants_of(predictor, set)
    predictor = predictor.with_constants(constants)
    chosen = {key: value for key, value in (set or {}).items() if key not in constants}
    chosen.update({} if parameters is None else parameters)
    table = read_with_context(data, predictor.request, ReadOptions(**reading))
    found = Simulation(Simulator(predictor, table, chosen), FitOptions(seed=seed))
    if out is not None:
        found.save(out)
    return found
