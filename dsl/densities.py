"""A `~` as plain expressions: its support, its truncation and its log density."""

import math
from functools import reduce

from .distributions import FAMILIES, log
from .expressions import ONE, ZERO, Call, Drawn, Expr, Number, add, both, call, walk
from .ir import Bounds, Distribution, Draw, Mixture

# Stands for the log of no density. Minus infinity would make gradients undefined.
IMPOSSIBLE = Number(-1e300)


def distributions(law: Distribution | Mixture) -> list[Distribution]:
    return [
        part for _, part in law.parts if isinstance(part, Distribution) and part.family != "flat"
    ]


def is_discrete(law: Distribution | Mixture) -> bool:
    return any(FAMILIES[part.family].discrete for part in distributions(law))


def support(law: Distribution | Mixture) -> Bounds:
    if isinstance(law, Mixture):
        points = [(part, part) for _, part in law.parts if isinstance(part, Expr)]
        lows, highs = zip(*map(support, distributions(law)), *points, strict=True)
        return (
            None if None in lows else _combined("min", *lows),
            None if None in highs else _combined("max", *highs),
        )
    if law.family == "flat":
        return None, None
    if law.family == "uniform":
        return law.args[0], law.args[1]
    if law.family == "binomial":
        return ZERO, law.args[0]
    domain = FAMILIES[law.family].support
    return None if domain == "real" else ZERO, ONE if domain in ("unit", "binary") else None


def limits(draw: Draw) -> Bounds:
    """The support, cut by `in`."""
    low, high = support(draw.law)
    return _combined("max", low, draw.bounds[0]), _combined("min", high, draw.bounds[1])


def _combined(function: str, *bounds: Expr | None) -> Expr | None:
    given = list(dict.fromkeys(bound for bound in bounds if bound is not None))
    numbers = [bound.value for bound in given if isinstance(bound, Number)]
    if numbers and len(numbers) == len(given):
        return Number(max(numbers) if function == "max" else min(numbers))
    return reduce(lambda left, right: call(function, left, right), given) if given else None


def within(x: Expr, bounds: Bounds, strictly: bool = False) -> Expr | None:
    low, high = bounds
    above, below = (">", "<") if strictly else (">=", "<=")
    return both(low and call(above, x, low), high and call(below, x, high))


def is_open(law: Distribution) -> bool:
    """Whether the ends of its support are themselves impossible."""
    family = FAMILIES[law.family]
    return not (family.discrete or family.folded or law.family in ("exponential", "uniform"))


def has_mean(draw: Draw) -> bool:
    """Whether the outcome has one: a Cauchy has none, nor has the exponential of a heavy tail."""
    exponentiated = any(
        isinstance(node, Call) and node.function in ("exp", "expm1") and Drawn() in walk(node)
        for node in walk(draw.inverse)
    )
    families = [part.family for part in distributions(draw.law)]
    if exponentiated:
        return draw.bounds[1] is not None or not any(FAMILIES[each].heavy for each in families)
    squashed = any(isinstance(n, Call) and n.function == "inv_logit" for n in walk(draw.inverse))
    return squashed or None not in limits(draw) or not {"cauchy", "half_cauchy"} & set(families)


def log_mass(draw: Draw) -> Expr:
    """The log of the chance that the uncut distribution falls within the bounds."""
    if draw.bounds == (None, None) or not distributions(draw.law):
        return ZERO
    mass = add(*(chance * _mass(part, draw.bounds) for chance, part in draw.law.parts))
    return ZERO if mass == ONE else log(mass)


def _mass(part: Distribution | Expr, bounds: Bounds) -> Expr:
    if isinstance(part, Expr):
        return within(part, bounds) or ONE
    # A cdf is not exact at the very ends of its support.
    (low, high), (least, most) = bounds, support(part)
    low = None if _combined("max", least, low) == least else low
    high = None if _combined("min", most, high) == most else high
    if not FAMILIES[part.family].discrete:
        return _between(part, low, high)
    # Counts keep both their bounds, so what is cut off ends one below the lower.
    high = high and call("floor", high)
    if low is None or isinstance(low, Number):
        return _between(part, low and Number(math.ceil(low.value) - 1), high)
    # The data may cut nothing off some cells, and no back end has a cdf at -1.
    cut = call("max", -call("floor", -low) - 1, 0)
    return _between(part, cut, high) + call("<=", low, 0) * _between(part, None, ZERO)


def _between(part: Distribution, low: Expr | None, high: Expr | None) -> Expr:
    """The chance of being above `low`, and at most `high`."""
    family = FAMILIES[part.family]
    cdf, tail, args = family.cdf, family.tail, part.args
    if low is None:
        return ONE if high is None else cdf(high, *args)
    if high is None:
        return tail(low, *args) if tail else 1 - cdf(low, *args)
    if tail is None:
        return cdf(high, *args) - cdf(low, *args)
    # The same difference, in a form that keeps its digits far out in either tail.
    return cdf(high, *args) * tail(low, *args) - cdf(low, *args) * tail(high, *args)


def log_density(draw: Draw) -> Expr:
    """Of the left side as written, with all constants."""
    if draw.joint is not None:
        return draw.joint
    if isinstance(draw.law, Mixture):
        return _mixture(draw.law, draw.left) - log_mass(draw)
    if draw.law.family == "flat":
        return ZERO
    return _plain(draw.law, draw.left) - log_mass(draw)


def _plain(law: Distribution, x: Expr) -> Expr:
    return call(f"{law.family}_lpdf", x, *law.args)


def on_point_mass(law: Distribution | Mixture, x: Expr) -> Expr | None:
    hits = [call("==", x, part) for _, part in law.parts if isinstance(part, Expr)]
    return reduce(lambda left, right: call("or", left, right), hits) if hits else None


def _mixture(law: Mixture, x: Expr) -> Expr:
    # A continuous part has no chance of landing on a point mass.
    on_point = None if is_discrete(law) else on_point_mass(law, x)
    terms = []
    for chance, part in law.parts:
        if isinstance(part, Expr):
            terms.append(call("if", call("==", x, part), log(chance), IMPOSSIBLE))
            continue
        low, high = support(part)
        inside = within(x, (low, high), strictly=is_open(part))
        possible = both(inside, on_point and call("not", on_point))
        if possible is None:
            terms.append(log(chance) + _plain(part, x))
            continue
        # Both arms of an `if` may be computed, so the idle one gets a harmless value.
        middle = (low + high) / 2 if low and high else ONE
        harmless = ZERO if FAMILIES[part.family].discrete else middle
        term = log(chance) + _plain(part, call("if", possible, x, harmless))
        terms.append(call("if", possible, term, IMPOSSIBLE))
    return reduce(lambda left, right: call("log_sum_exp", left, right), terms)
