"""Expressions in PyTensor."""

import math
from dataclasses import dataclass, field

from ...dsl.distributions import FAMILIES
from ...dsl.expressions import Call, Expr
from ...dsl.functions import COMPARISONS, FUNCTIONS
from ...dsl.ir import Distribution
from ...dsl.lowering.program import Gather, Helper, Symbol
from ...dsl.spelling import ATOM, Spelled, Speller
from ..printing import is_vector

_HELPERS = {
    "append": "pt.concatenate([{0}, pt.atleast_1d({1})])",
    "zeros": "pt.zeros({0})",
    "sum": "pt.sum({0})",
    "sum_to": "pt.cumsum({0})",
    "sum_from": "pt.flip(pt.cumsum(pt.flip({0})))",
}
_SPECIAL_NUMBERS = {math.pi: "np.pi", math.inf: "np.inf", -math.inf: "-np.inf"}


@dataclass(frozen=True)
class PymcSpeller(Speller):
    renamed: dict[Expr, str] = field(default_factory=dict)
    """What the leaves are called within a step of a scan."""

    def number(self, value: float) -> str:
        return _SPECIAL_NUMBERS.get(value) or super().number(value)

    def leaf(self, expr: Expr) -> str:
        match expr:
            case _ if expr in self.renamed:
                return self.renamed[expr]
            case Symbol(name):
                return name
            case Gather(source, index):
                return f"{self(source)}[{index}]"
            case Helper("fill", (value, size)):
                return self.filled(value, self(size))
            case Helper(name, args) if name in _HELPERS:
                return _HELPERS[name].format(*map(self, args))
            case Helper(name, args):
                return self.apply(name, args)
        raise NotImplementedError(expr)

    def call(self, expr: Call) -> Spelled:
        name, args = expr.function, expr.args
        if name.endswith("_lpdf"):
            law, arguments = self.law(Distribution(name.removesuffix("_lpdf"), args[1:]))
            return f"pm.logp({law}.dist({arguments}), {self(args[0])})", ATOM
        symbol = FUNCTIONS[name].pymc
        if name == "if" and isinstance(test := args[0], Call) and test.function in COMPARISONS:
            tested = self.apply(FUNCTIONS[test.function].pymc, test.args)
            return f"{symbol}({tested}, {self(args[1])}, {self(args[2])})", ATOM
        if name in COMPARISONS:
            return f'{self.apply(symbol, args)}.astype("float64")', ATOM
        if symbol[0].isalpha() or "{" in symbol:
            return self.apply(symbol, args), ATOM
        return self.operator(expr, symbol)

    def law(self, law: Distribution) -> tuple[str, str]:
        """The class, and its keyword arguments."""
        name, _, arguments = FAMILIES[law.family].pymc.partition("(")
        return f"pm.{name}", arguments.removesuffix(")").format(*map(self, law.args))

    def filled(self, value: Expr, size: str) -> str:
        return self(value) if is_vector(value) else f'pt.full({size}, {self(value)}, "float64")'


spell = PymcSpeller()
