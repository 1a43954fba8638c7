"""What an auditor asks of a fit besides its results: its judgements, priors and residuals."""

from typing import Any

import numpy as np

from ...dsl.expressions import reads
from ...dsl.ir import Case, Draw, Model, Variable
from ..binding.plan import Plan
from ..evaluating.evaluation import evaluate
from ..fitting.posterior import Posterior
from ..fitting.predictor import ModelFit
from ..interface import Fitted

_PRIOR_DRAWS = 4000


def evidence_of(fitted: Fitted) -> dict[str, Any]:
    if not isinstance(fitted, ModelFit):
        return {}
    return {
        "statements": _statements(fitted.predictor.model),
        "priors": _prior_ranges(fitted.posterior),
    }


def _statements(model: Model) -> list[dict[str, str]]:
    found = {
        case.note.span: {
            "kind": kind,
            "statement": case.note.text,
            "comment": " ".join(case.note.comments),
        }
        for variable in model.variables.values()
        if "." not in variable.name
        for case in variable.cases
        if case.note.text and (kind := _kind(variable, case))
    }
    return list(found.values())


def _kind(variable: Variable, case: Case) -> str | None:
    if variable.role == "const":
        return "constant"
    if variable.role != "value":
        return None
    if isinstance(case.value, Draw) or "~" in case.note.text:
        return "prior"
    chosen = variable.is_parameter or not reads(case.value)
    return "selection" if chosen and not variable.hidden else None


def _prior_ranges(posterior: Posterior) -> dict[str, list[float]]:
    """The 5% and 95% points of each reported quantity, before the likelihood."""
    plan = Plan(posterior.bound.layout, posterior.cells)
    found = {}
    with np.errstate(all="ignore"):
        drawn = evaluate(plan, {}, _PRIOR_DRAWS, posterior.options.rng("priors"))
        for name, draws in drawn.items():
            ends = np.sort(draws)[:, [_PRIOR_DRAWS // 20, -1 - _PRIOR_DRAWS // 20]]
            found |= dict(zip(posterior.labels(name), ends.tolist(), strict=True))
    return found
