"""One fake data set, with the truth behind it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...dsl.diagnostics import RunoffError
from ..interface import FitOptions
from ..reading import Table
from ..reading.names import is_loss
from ..runs.exporting import write_table
from .simulator import Simulator

_TRIES = 20


class Simulation:
    data: pd.DataFrame
    """Under the spec's names and the user's labels, ready for `fit`."""
    parameters: pd.Series
    """The true values, under the labels that `fit` prints."""

    def __init__(self, simulator: Simulator, options: FitOptions) -> None:
        self._simulator, self._options = simulator, options
        self.notes = [*simulator.table.notes, *simulator.notes]
        worlds = simulator.draw(_TRIES, options.rng("simulation"))
        if not worlds.finite.any():
            raise RunoffError(
                f"error: `{simulator.model.name}` gave no finite data in {_TRIES} tries\nhint: "
                "look for a value that is set outside its range, or a prior so vague that it overflows"
            )
        world = int(np.argmax(worlds.finite))
        if world:
            self.notes.append(f"Drew {world + 1} times, since the first data were not finite.")
        self.parameters = worlds.parameters[world].rename("value")
        self.data = self._readable(simulator.table_of(worlds, world))

    def _readable(self, table: Table) -> pd.DataFrame:
        """Losses that fall often would be taken for increments, unless their header says not."""
        frame = table.to_frame()
        try:
            replace(table, declared=()).checked(self._simulator.predictor.request)
        except RunoffError:
            names = {
                name: f"cumulative_{name}" for name in self._simulator.triangles if is_loss(name)
            }
            return frame.rename(columns=names)
        return frame

    def save(self, out: str | Path) -> None:
        write_table(self.data, Path(out))

    def to_json(self) -> dict[str, Any]:
        return {"parameters": self.parameters.to_dict()}
