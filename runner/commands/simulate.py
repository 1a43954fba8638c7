"""`runoff.simulate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..checks.models import load_model
from ..checks.simulation import Simulation
from ..checks.simulator import Simulator
from ..interface import FitOptions
from ..predictors import Spec
from ..reading import ReadOptions, read_table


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
    predictor = load_model(spec, None, "simulate")
    chosen = dict(set or {})
    constants = [key for key in chosen if key.partition("[")[0].strip() in predictor.constants]
    predictor = predictor.with_constants({key: chosen.pop(key) for key in constants})
    chosen.update({} if parameters is None else parameters)
    table = read_table(data, predictor.request, ReadOptions(**reading))
    found = Simulation(Simulator(predictor, table, chosen), FitOptions(seed=seed))
    if out is not None:
        found.save(out)
    return found
