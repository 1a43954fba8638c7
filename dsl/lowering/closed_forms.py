"""Recognises the recurrences that need no loop."""

from ..expressions import Call, Expr, Prev, add, reads, walk
from ..functions import FUNCTIONS
from ..ir import Case, Model


def running_sum(model: Model, members: tuple[str, ...]) -> tuple[Case, Prev, Expr] | None:
    """For `x = prev(x, first = start) + term`: its case, the `prev` and the term."""
    variable = model[members[0]]
    cases = variable.cases
    if len(members) > 1 or len(cases) > 1 or not isinstance(formula := cases[0].value, Expr):
        return None
    terms = _terms(formula)
    own = [term for term in terms if any(read.name == variable.name for read in reads(term))]
    previous = own[0]
    if len(own) > 1 or not isinstance(previous, Prev) or previous.name != variable.name:
        return None
    if previous.first is None or abs(previous.steps) > 1:
        return None
    if any(previous.dim in model[read.name].dims for read in reads(previous.first)):
        return None
    functions = [FUNCTIONS.get(node.function) for node in walk(formula) if isinstance(node, Call)]
    if not all(function and function.vectorised for function in functions):
        return None
    return cases[0], previous, add(*(term for term in terms if term is not previous))


def _terms(expr: Expr) -> list[Expr]:
    match expr:
        case Call("+", (left, right)):
            return _terms(left) + _terms(right)
        case Call("-", (left, right)):
            return [*_terms(left), -right]
    return [expr]
