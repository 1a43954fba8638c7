"""`runoff.simulate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..checks.models import constants_of, load_model
from ..checks.simulation import Simulation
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
    seed: int = FitOptions.seed,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    **reading: Any,
) -> Simulation:
    """Fake data in the shape of `data`, from chosen `parameters` and else from the prior.

    `set` takes constants and parameters alike.
    """
    Simulation.files_at(out)
    predictor = load_model(spec, None, "simulate")
    constants = constants_of(predictor, set)
    predictor = predictor.with_constants(constants)
    chosen = {key: value for key, value in (set or {}).items() if key not in constants}
    chosen.update({} if parameters is None else parameters)
    table = read_with_context(data, predictor.request, ReadOptions(**reading))
    found = Simulation(Simulator(predictor, table, chosen), FitOptions(seed=seed))
    found.save(out)
    return found
