"""Expressions in Stan."""

import math
from dataclasses import dataclass

from ...dsl.distributions import FAMILIES
from ...dsl.expressions import Call, Expr, Number, walk
from ...dsl.functions import COMPARISONS, FUNCTIONS
from ...dsl.ir import Distribution
from ...dsl.lowering.program import Gather, Helper, State, Symbol
from ...dsl.spelling import ATOM, Spelled, Speller
from ..printing import is_vector

_HELPERS = {
    "append": "append_row({0}, {1})",
    "zeros": "zeros_vector({0})",
    "sum_to": "cumulative_sum({0})",
    "sum_from": "reverse(cumulative_sum(reverse({0})))",
}
_SPECIAL_NUMBERS = {
    math.pi: "pi()",
    math.inf: "positive_infinity()",
    -math.inf: "negative_infinity()",
}


@dataclass(frozen=True)
class StanSpeller(Speller):
    each: bool = False
    """Spell element `i`, within a loop, instead of the whole vector."""

    def number(self, value: float) -> str:
        return _SPECIAL_NUMBERS.get(value) or super().number(value)

    def leaf(self, expr: Expr) -> str:
        at = "[i]" if self.each else ""
        match expr:
            case Symbol(name, vector):
                return name + at * vector
            case Gather(source, index):
                return f"{whole(source)}[{index}{at}]"
            case State(name, steps, index):
                return f"{name}[{index}[i]]" if steps else f"{name}[i]"
            case Helper("fill", (value, size)):
                return filled(value, whole(size))
            case Helper(name, args) if name in _HELPERS:
                return _HELPERS[name].format(*map(whole, args))
            case Helper(name, args):
                return whole.apply(name, args)
        raise NotImplementedError(expr)

    def call(self, expr: Call) -> Spelled:
        name, args = expr.function, expr.args
        if name.endswith("_lpdf"):
            return self._density(Distribution(name.removesuffix("_lpdf"), args[1:]), args[0]), ATOM
        vectors = [not self.each and is_vector(arg) for arg in args]
        if name == "^" and args[1] == Number(2):
            return self.apply("square", args[:1]), ATOM
        if name == "/" and all(map(_is_integer, args)):
            # Stan would round the quotient of two integers.
            text, binding = self.operator(expr, "/")
            return f"1.0 * {text}" if not isinstance(args[0], Number) else text.replace(
                " /", ".0 /", 1
            ), binding
        if name == "if" and isinstance(args[0], Call) and args[0].function in COMPARISONS:
            return "({} ? {} : {})".format(*map(self, args)), ATOM
        symbol = FUNCTIONS[name].stan
        if symbol[0].isalpha() or "{" in symbol:
            return self.apply(symbol, args), ATOM
        dotted = {"*": all(vectors), "/": vectors[-1], "^": any(vectors)}.get(name, False)
        return self.operator(expr, "." * dotted + symbol)

    def law(self, law: Distribution) -> str:
        return FAMILIES[law.family].stan.format(*map(self, law.args))

    def _density(self, law: Distribution, x: Expr) -> str:
        family = FAMILIES[law.family]
        name, _, args = self.law(law).partition("(")
        text = f"{name}_{'lpmf' if family.discrete else 'lpdf'}({self(x)} | {args}"
        return f"({text} + log(2))" if family.folded else text


whole, each = StanSpeller(), StanSpeller(each=True)


def filled(value: Expr, size: str) -> str:
    return whole(value) if is_vector(value) else f"rep_vector({whole(value)}, {size})"


def is_vectorised(*exprs: Expr) -> bool:
    """Whether Stan can say these without a loop."""
    return all(
        (part.function in FUNCTIONS and FUNCTIONS[part.function].vectorised) or not is_vector(part)
        for expr in exprs
        for part in walk(expr)
        if isinstance(part, Call)
    )


def _is_integer(expr: Expr) -> bool:
    if isinstance(expr, Call):
        args = expr.args[1:] if expr.function == "if" else expr.args
        keeps = expr.function in ("+", "-", "*", "negate", "abs", "if", "not")
        return expr.function in COMPARISONS or (keeps and all(map(_is_integer, args)))
    return isinstance(expr, Number) and whole(expr).lstrip("-").isdigit()
