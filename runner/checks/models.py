"""The model that a check works on, and variants of it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...dsl.diagnostics import RunoffError
from ...dsl.ir import Draw, Model
from ..fitting.predictor import ModelPredictor
from ..predictors import Spec, load_predictor


def load_model(spec: Spec, constants: Mapping[str, Any] | None, command: str) -> ModelPredictor:
    predictor = load_predictor(spec, constants)
    if not isinstance(predictor, ModelPredictor):
        raise RunoffError(
            f"error: `{command}` needs priors and a likelihood, and `{predictor.name}` is not a "
            "`model`\nhint: give it one model, such as `link_ratio`; `backtest` judges anything"
        )
    return predictor


def with_draws(model: Model, change: Callable[[Draw], Draw]) -> Model:
    """The model with every `~` changed."""
    variables = {
        name: replace(
            variable,
            cases=tuple(
                replace(case, value=change(case.value)) if isinstance(case.value, Draw) else case
                for case in variable.cases
            ),
        )
        for name, variable in model.variables.items()
    }
    return replace(model, variables=variables)


def unweighted(model: Model) -> Model:
    return with_draws(model, lambda draw: replace(draw, weight=None))


def with_tuples_apart(model: Model) -> Model:
    """Each column of a multinomial is an observation of its own, given those before it."""
    return with_draws(model, lambda draw: replace(draw, joint=None))
