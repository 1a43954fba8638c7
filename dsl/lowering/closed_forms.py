"""Recognises the recurrences that need no loop: `x = carry * prev(x, first = start) + ...`."""

from dataclasses import dataclass, replace

from ..expressions import (
    ONE,
    ZERO,
    Call,
    Count,
    Expr,
    Last,
    OfDimension,
    Prev,
    Read,
    Ref,
    add,
    call,
    reads,
    rewrite,
    substitute,
    walk,
)
from ..functions import FUNCTIONS
from ..ir import Model
from ..schedule import Loop, schedule
from ..sizes import MAX_LEVELS, terms
from .program import shifts

MOST_JOINED = 500
"""Terms in a formula with others written into it. Each name read twice doubles them."""


@dataclass(frozen=True)
class Linear:
    """The variable is `start` plus the sum of its terms, each worn down by `carry` a step."""

    previous: Prev
    start: Expr
    carry: Expr
    term: Expr


def linear(model: Model, members: tuple[str, ...]) -> Linear | None:
    case, *more = (case for name in members for case in model[name].cases)
    if more or not isinstance(formula := case.value, Expr):
        return None
    previous, *others = shifts(model, members)
    if others or not isinstance(previous, Prev) or previous.first is None:
        return None
    carry, start = slope(formula, previous), previous.first
    if carry is None or abs(previous.steps) > 1 or (previous.steps < 0 and carry != ONE):
        return None
    if _varies(model, carry, previous.dim) or _varies(model, start, previous.dim):
        return None
    functions = [FUNCTIONS.get(node.function) for node in walk(formula) if isinstance(node, Call)]
    if not all(function and function.vectorised for function in functions):
        return None
    parts = _terms(_cancelled(substitute(formula, previous, start)))
    if start in parts:
        parts.remove(start)
    else:
        parts.append(-start)
    return Linear(previous, start, carry, add(*parts))


def with_single_recurrences(model: Model) -> Model:
    """Where a cycle of several names is linear in one of them, write the others into that one."""
    derived = [name for name in model.variables if name in model.uncertain]
    for loop in schedule(model.variables, [name for name in derived if not model[name].is_random]):
        members = tuple(loop.members) if isinstance(loop, Loop) else ()
        states = {read.name for read in shifts(model, members) if type(read) is not Ref}
        if len(members) > 1 and len(states) == 1 and (joined := _joined(model, members, *states)):
            model = joined
    return model


def _joined(model: Model, members: tuple[str, ...], state: str) -> Model | None:
    formulas: dict[Expr, Expr] = {}
    for name in members:
        case, *more = model[name].cases
        if more or case.guard or not isinstance(case.value, Expr):
            return None
        # Members come in order, so those that this one reads in its own cell are done.
        formula = rewrite(case.value, formulas.get)
        if terms(formula, levels=MAX_LEVELS // 2) > MOST_JOINED:
            return None
        if name == state:
            single = replace(model[name], cases=(replace(case, value=formula),))
            joined = replace(model, variables={**model.variables, name: single})
            return joined if linear(joined, (name,)) else None
        formulas[Ref(name)] = formula
    return None


def slope(expr: Expr, x: Read) -> Expr | None:
    """The coefficient of `x`, if `expr` is linear in it."""
    if expr == x:
        return ONE
    if x not in reads(expr):
        return ZERO
    if not isinstance(expr, Call) or None in (found := [slope(arg, x) for arg in expr.args]):
        return None
    slopes = [each for each in found if each is not None]
    if expr.function in ("+", "-", "negate"):
        return call(expr.function, *slopes)
    if expr.function in ("*", "/") and x not in reads(expr.args[1]):
        return call(expr.function, slopes[0], expr.args[1])
    if expr.function == "*" and x not in reads(expr.args[0]):
        return expr.args[0] * slopes[1]
    return None


def _varies(model: Model, expr: Expr, dim: str) -> bool:
    moving = {dim, "row", *["calendar"] * (dim in ("origin", "lag"))}
    for node in walk(expr):
        dims = model[node.name].dims if isinstance(node, Read) else ()
        dims = (node.dim,) if isinstance(node, OfDimension) and type(node) is not Last else dims
        if isinstance(node, Count) or moving & set(dims) or (dim == "row" and dims):
            return True
    return False


def _cancelled(expr: Expr) -> Expr:
    if not isinstance(expr, Call):
        return expr
    args = [_cancelled(arg) for arg in expr.args]
    vanishes = {"-": args[0] == args[-1], "*": ZERO in args, "/": args[0] == ZERO}
    return ZERO if vanishes.get(expr.function) else call(expr.function, *args)


def _terms(expr: Expr) -> list[Expr]:
    match expr:
        case Call("+", (left, right)):
            return _terms(left) + _terms(right)
        case Call("-", (left, right)):
            return [*_terms(left), -right]
    return [expr]
