"""A pipeline behind the interface that every predictor has."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ...backends.problem import Progress
from ...dsl.composites import Pipeline, sources_of
from ...dsl.diagnostics import RunoffError, Source
from ...dsl.expressions import Dims
from ..composites.blending import blend
from ..composites.parts import Composite, CompositeFit, doing, folder_of, merged, reseeded
from ..interface import FitOptions, Fitted, Prediction, Predictor, Targets
from ..predicting.targets import MAX_REACH, labelled, to_ultimate
from ..predicting.ultimates import Ultimates, describe, ultimates_of
from ..reading import Request, Table
from ..runs.run import records
from . import ratios

type Fitter = Callable[[Predictor, Table, FitOptions], Fitted]

LOSS_RATIO = "loss_ratio"
"""The key of the forecast among a pipeline's predictions."""
JOINT_DRAWS = 12


@dataclass(frozen=True, eq=False)
class PipelinePredictor(Composite):
    """Its parts develop, forecast the industry if it has one, and forecast."""

    kind = "pipeline"
    pipeline: Pipeline

    @property
    def outcomes(self) -> Mapping[str, Dims]:
        return self.pipeline.outcomes

    @property
    def outcome(self) -> str:
        return next(iter(self.outcomes))

    @property
    def keys(self) -> list[str]:
        return list(self.outcomes[self.outcome][:-1])

    @property
    def ahead(self) -> int:
        return self.pipeline.ahead

    @property
    def sources(self) -> tuple[Source, ...]:
        return sources_of(self.pipeline)

    @property
    def inputs(self) -> Request:
        """What the forecast reads from the file, and not from an earlier stage."""
        made = {"loss", "loss_sd", *(("trend", "trend_sd") if self.pipeline.industry else ())}
        own = self.parts[-1].request
        return replace(own, columns=tuple(each for each in own.columns if each.name not in made))

    @property
    def request(self) -> Request:
        return merged([self.parts[0].request, self.inputs])

    def horizon(self, table: Table) -> int:
        return self.parts[0].horizon(table)

    def to_develop(self, table: Table) -> Targets:
        return to_ultimate(self, table, self.horizon(table))

    def check(self, table: Table, intending: Targets) -> tuple[str, ...]:
        return self.parts[0].check(table.checked(self.parts[0].request), self.to_develop(table))

    def tables(self, table: Table, options: FitOptions, progress: Progress) -> list[Table]:
        developed = self.developed(table, options, _fitter(progress))
        return [*(fit.table for fit in developed.fits.values()), developed.history()]

    def refuse_hindsight(self, table: Table) -> None:
        self.parts[0].refuse_hindsight(table)

    def learned_across(
        self,
        tables: Iterable[Table],
        options: FitOptions,
        progress: Progress,
        scheduler: str | None = None,
        store: Path | None = None,
    ) -> "PipelinePredictor":
        tables, (develop, *middle, forecast) = list(tables), self.parts
        develop = develop.learned_across(tables, options, progress, scheduler, store)
        learned = replace(self, parts=(develop, *middle, forecast))

        def histories() -> Iterator[Table]:
            """Developed only if the forecast asks. A failure is reported in its segment's turn."""
            for table in tables:
                with suppress(RunoffError):
                    yield learned.developed(table, options, _fitter(progress)).history()

        forecast = forecast.learned_across(histories(), options, progress, scheduler, store)
        return replace(self, parts=(develop, *middle, forecast))

    def fit(
        self,
        table: Table,
        options: FitOptions,
        progress: Progress,
        intending: Targets | None = None,
    ) -> "PipelineFit":
        self.check(table, {})
        fitter = _fitter(progress)
        return self.forecast_from(self.developed(table, options, fitter), options, fitter)

    def restore(self, folder: Path, table: Table, options: FitOptions) -> "PipelineFit":
        index = count()

        def restore(part: Predictor, table: Table, options: FitOptions) -> Fitted:
            return part.restore(folder_of(folder, next(index), part), table, options)

        return self.forecast_from(self.developed(table, options, restore), options, restore)

    def developed(self, table: Table, options: FitOptions, fitter: Fitter) -> "Developed":
        """All that comes before the forecast."""
        develop = fitter(self.parts[0], table, options)
        prediction = develop.predict(self.to_develop(table))[self.outcome]
        if not prediction.has_mean:
            raise RunoffError(
                f"error: the ultimates of `{develop.predictor.name}` have no mean, so they cannot "
                "feed a forecast\nhint: truncate its heavy tail with `in`, or use a lighter one"
            )
        ultimates = ultimates_of(develop, table, self.outcome, prediction, self.horizon(table))
        inputs, fits = ratios.by_origin(table, self.inputs, self.keys), {"develop": develop}
        if self.pipeline.industry:
            keys = list(self.parts[1].outcomes["loss"])
            totals, premium = ratios.summed(ultimates, inputs, keys)
            industry = ratios.history(table, premium, totals)
            with doing("forecasting the industry"):
                fits["industry"] = fitter(self.parts[1], industry, reseeded(options, "industry"))
            inputs = inputs.merge(ratios.trend_of(industry.frame, keys), how="left", on=keys)
        return Developed(table, fits, ultimates, inputs)

    def forecast_from(
        self, developed: "Developed", options: FitOptions, fitter: Fitter
    ) -> "PipelineFit":
        draws: dict[str, int | None] = {"forecast": None}
        if self.pipeline.method == "joint_draws":
            # Spread evenly over the total's range, so that a few stand for them all.
            order = developed.ultimates.draws.sum(axis=0).argsort()
            middles = (np.arange(JOINT_DRAWS) + 0.5) / JOINT_DRAWS * len(order)
            draws = {f"forecast_{n}": int(order[int(at)]) for n, at in enumerate(middles, 1)}
        fits = dict(developed.fits)
        for label, draw in draws.items():
            with doing(f"forecasting the ultimates with `{self.parts[-1].name}`"):
                history = developed.history(draw).checked(self.parts[-1].request)
                fits[label] = fitter(self.parts[-1], history, reseeded(options, label))
        return PipelineFit(self, developed.table, options, fits)


def _fitter(progress: Progress) -> Fitter:
    return lambda part, table, options: part.fit(table, options, progress)


@dataclass(frozen=True)
class Developed:
    table: Table
    fits: Mapping[str, Fitted]
    ultimates: Ultimates
    inputs: pd.DataFrame

    def history(self, draw: int | None = None) -> Table:
        return ratios.history(self.table, self.inputs, self.ultimates, draw)


class PipelineFit(CompositeFit):
    predictor: PipelinePredictor  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(
        self,
        predictor: PipelinePredictor,
        table: Table,
        options: FitOptions,
        fits: Mapping[str, Fitted],
    ) -> None:
        super().__init__(predictor, table, options, fits)
        self._fit_notes = (*map(str, predictor.pipeline.warnings), *self.notes)
        self._look(predictor.ahead, None)

    @property
    def forecasts(self) -> list[Fitted]:
        return [fit for label, fit in self.fits.items() if label.startswith("forecast")]

    @property
    def _last(self) -> int:
        return int(self.forecasts[0].table.frame["origin"].max())

    def _look(self, ahead: int, future: Table | None) -> None:
        self._rows, notes = self._new_origins(ahead, future)
        self.notes = (*self._fit_notes, *notes)
        losses = self._losses(self._rows, None, strict=True)
        self.loss_ratios = replace(losses, draws=losses.draws / self._rows[["premium"]].to_numpy())

    def forecasting(self, ahead: int, future: Table | None) -> Self:
        if not 0 <= ahead <= MAX_REACH:
            raise RunoffError(f"error: `ahead` must be from 0 to {MAX_REACH:,}")
        added = future.frame["origin"].iloc[len(self.table.frame) :] if future else ()
        changed = copy(self)
        changed._look(
            max([ahead or self.predictor.ahead, *(at - self._last for at in added)]), future
        )
        return changed

    def _new_origins(self, ahead: int, future: Table | None) -> tuple[pd.DataFrame, list[str]]:
        pipeline, past = self.predictor, self.forecasts[0].table
        inputs = ratios.by_origin(future or self.table, pipeline.inputs, pipeline.keys)
        rows, notes = ratios.new_origins(past, inputs, pipeline.keys, ahead)
        if industry := self.fits.get("industry"):
            keys = list(industry.predictor.outcomes["loss"])
            totals = ratios.premium_by(rows, keys)
            extended = ratios.with_rows(industry.table, totals)
            draws = industry.predict({"loss": totals[keys]}, extended)["loss"].draws
            totals = totals.assign(loss=draws.mean(axis=1), loss_sd=draws.std(axis=1))
            rows = rows.merge(ratios.trend_of(totals, keys), how="left", on=keys)
        return rows, notes

    def _losses(self, rows: pd.DataFrame, actual: np.ndarray | None, strict: bool) -> Prediction:
        targets, given = (
            {"loss": rows[self.predictor.keys]},
            {} if actual is None else {"loss": actual},
        )
        found = [
            fit.predict(targets, ratios.with_rows(fit.table, rows), given, strict)["loss"]
            for fit in self.forecasts
        ]
        return blend(found, np.full(len(found), 1 / len(found)), self.options.rng("joint draws"))

    def predict(
        self,
        targets: Targets,
        future: Table | None = None,
        actual: Mapping[str, np.ndarray] | None = None,
        strict: bool = True,
    ) -> dict[str, Prediction]:
        """A new origin's cell at the horizon is its forecast, and it has no others."""
        outcome, keys = self.predictor.outcome, self.predictor.keys
        cells, values = targets[outcome], (actual or {}).get(outcome)
        old = cells["origin"].to_numpy() <= self._last
        developed = self.fits["develop"].predict(
            {outcome: cells[old]}, future, {} if values is None else {outcome: values[old]}, strict
        )[outcome]
        draws, density = (
            np.full((len(cells), self.options.total_draws), np.nan),
            np.full(len(cells), np.nan),
        )
        draws[old], density[old] = developed.draws, developed.log_density
        ends = cells.assign(cell=np.arange(len(cells)))[
            ~old & (cells["lag"].to_numpy() == self.predictor.horizon(self.table))
        ]
        if len(ends):
            rows, _ = self._new_origins(int(ends["origin"].max()) - self._last, future)
            place = rows[keys].merge(ends, how="left", on=keys)["cell"].fillna(-1).to_numpy(int)
            asked = place >= 0
            found = self._losses(rows, None if values is None else values[place], strict)
            draws[place[asked]] = found.draws[asked]
            if found.log_density is not None:
                density[place[asked]] = found.log_density[asked]
        prediction = Prediction(cells, draws, log_density=None if values is None else density)
        return {outcome: prediction, LOSS_RATIO: self.loss_ratios}

    def under(self, changes: Mapping[str, Any]) -> Self:
        developing = {key.partition("[")[0].strip() for key in changes}
        for name in sorted(developing & {*self.fits["develop"].predictor.constants}):
            raise RunoffError(
                f"error: setting {name} would alter the ultimates that the forecast was fitted to"
                "\nhint: fit again with `--set`"
            )
        return super().under(changes).forecasting(0, None) if changes else self

    def parameters(self) -> pd.DataFrame:
        """The fits to joint draws are pooled into one forecast."""
        table = super().parameters()
        if len(self.forecasts) == 1:
            return table
        grouped = table.groupby(
            table.index.str.replace(r"^forecast_\d+", "forecast", regex=True), sort=False
        )
        pooled = grouped.first().where(grouped.size() == 1, axis=0)
        within = grouped["sd"].agg(lambda sd: (sd**2).mean())
        return pooled.assign(
            mean=grouped["mean"].mean(), sd=(within + grouped["mean"].var(ddof=0)) ** 0.5
        )

    def details(self) -> dict[str, Any]:
        forecast = self.loss_ratios
        index = pd.MultiIndex.from_frame(labelled(self.table, forecast.cells))
        table = describe(forecast.draws, forecast.has_mean).set_axis(index)
        own = {"forecast": records(table.assign(premium=self._rows["premium"].to_numpy()))}
        for prefix, fit in (("", self.fits["develop"]), ("forecast_", self.forecasts[0])):
            stacked = fit.details().items()
            own |= {
                prefix + key: value
                for key, value in stacked
                if key.startswith(("weights", "holdout"))
            }
        return super().details() | own
