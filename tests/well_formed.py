"""Random models that are well formed, for `triangle(companies=...)`."""

import random

from modelling import triangle

DATA = triangle(4, companies=["a", "b"])
CELL = ("company", "origin", "lag")
SHAPES = [(), (), ("origin",), ("lag",), ("company",), ("calendar",), ("company", "lag"), CELL]
AWKWARD = ["target", "lambda", "real", "N", "pm", "log_lik", "i", "weight", "sd", "lower", "np"]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.names = self.rng.sample(AWKWARD, 3) + [f"v{index}" for index in range(200)]
        self.reals = []

    def pick(self, *options):
        chosen = self.rng.choice(options)
        return chosen() if callable(chosen) else chosen

    def name(self, dims):
        name = self.names.pop(0)
        return name, f"{name}[{', '.join(dims)}]" if dims else name

    def within(self, dims):
        known = {*dims, *["calendar"] * ({"origin", "lag"} <= set(dims))}
        return [shape for shape in SHAPES if set(shape) <= known]

    def guard(self, dims):
        tests = {
            "origin": ["origin == 1", "label(origin) > 2002", "origin == last(origin)"],
            "lag": ["lag > 2", "lag == 9", "years(lag) <= 2"],
            "company": ['company == "a"', 'company != "z"'],
            "calendar": ["label(calendar) == 2003"],
        }
        return self.pick("switch > 0", *(test for dim in dims for test in tests[dim] * 2))

    def fixed(self, dims):
        positions = [f"{dim} / 4" for dim in dims if dim != "company"]
        data = ["premium / mean(premium)"] * ({"company", "origin"} <= set(dims))
        return self.pick("0.5", "1 / 3", "switch", "pi / 4", *positions, *data)

    def real(self, dims, depth):
        if depth <= 0:
            old = [name for name, own in self.reals if own in self.within(dims)]
            return self.pick(self.fixed(dims), *old[-2:])

        def inner():
            return self.real(dims, depth - 1)

        return self.pick(
            lambda: self.variable(self.rng.choice(self.within(dims)), depth - 1),
            lambda: self.variable(self.rng.choice(self.within(dims)), depth - 1),
            lambda: self.variable(dims, depth - 1),
            lambda: f"({inner()} {self.pick('+', '-', '*')} {inner()})",
            lambda: f"({inner()} / {self.positive(dims, depth - 1)})",
            lambda: f"{self.pick('sin', 'cos', 'softplus', 'inv_logit', '-atan')}({inner()})",
            lambda: f"{self.pick('min', 'max', 'log_sum_exp')}({inner()}, {inner()})",
            lambda: f"(if {self.guard(dims)} then {inner()} else {inner()})",
            lambda: f"(if {inner()} > 0.2 then {inner()} else {inner()})",
            lambda: f"{self.pick('normal', 'cauchy')}_{self.pick('cdf', 'lpdf')}({inner()}, 0, 2)",
            lambda: self.along(dims, depth - 1),
        )

    def positive(self, dims, depth):
        if self.rng.random() < 0.5:
            return f"(0.5 + inv_logit({self.real(dims, depth)}))"
        name, left = self.name(self.rng.choice(self.within(dims)))
        law = self.pick(
            *("half_normal(1)", "half_cauchy(1)", "half_student_t(4, 1)", "exponential(3)"),
            *("gamma(mean = 1, cv = 0.3)", "lognormal(p5 = 0.5, p95 = 2)", "weibull(3, 1)"),
            *("inverse_gaussian(1, 7)", "beta(3, 2)", "uniform(0.2, 2)", "flat() in (0, inf)"),
            *("normal(1, 1) in (0.1, inf)", "student_t(3, 1, 1) in (0.1, 3)"),
        )
        self.lines.append(f"{left} ~ {law}")
        return name

    def along(self, dims, depth):
        ordered = [dim for dim in dims if dim != "company"]
        if not ordered or self.rng.random() < 0.3:
            over = self.pick("origin", "lag")
            kept = tuple(dim for dim in dims if dim == "company")
            return f"{self.pick('sum', 'mean')}({self.variable((*kept, over), depth)}, {over})"
        dim, x = self.rng.choice(ordered), self.variable(dims, depth)
        return self.pick(
            f"sum_to({x}, {dim})",
            f"sum_from({x}, {dim})",
            lambda: f"prev({x}, {dim}, {self.pick(1, 2)}, first = {self.real(dims, depth)})",
        )

    def variable(self, dims, depth):
        name, left = self.name(dims)
        ordered = [dim for dim in dims if dim != "company"]
        others = tuple(dim for dim in dims if dim not in ordered[-1:])

        def real(own=dims):
            return self.real(own, depth)

        def positive(own=dims):
            return self.positive(own, depth)

        def back(steps=1):
            return f"prev({name}, {self.rng.choice(ordered)}, {steps}, first = {real(())})"

        forms = [
            lambda: f"~ normal({real()}, {positive()})",
            lambda: f"~ student_t(5, {real()}, {positive()})",
            lambda: f"~ normal({real()}, 1) in (-{positive()}, {self.pick('inf', '2')})",
            lambda: f"~ mixture(0.3: normal({real()}, 1), else: cauchy(0, {positive()}))",
            lambda: f"= {real()} + 0.1 * {positive()}",
        ]
        processes = [
            lambda: f"~ random_walk({real(others)}, {positive(others)})",
            lambda: f"~ ar1({real(others)}, 0.9 * sin({real(others)}), {positive(others)})",
            lambda: f"~ ar2({real(())}, 0.4, 0.3 * sin({real(())}), 1)",
            lambda: f"~ gp({real()}, {positive(())}, {positive(others)})",
            lambda: f"~ dirichlet({positive()})",
            lambda: f"~ normal({back()}, {positive()})",
            lambda: f"= sin({back()}) * {positive()} + 0.3 * {back(2)}",
            lambda: f"= {back()} * sin({real(others)}) + {positive()}",
        ]
        definition = self.pick(*forms, *(processes if ordered else []))
        if self.rng.random() < 0.25 and "dirichlet" not in definition:
            first = self.pick(lambda: f"= {real()}", "~ normal(1, 2)")
            self.lines.append(f"{left} {first} where {self.guard(dims)}")
        self.lines.append(f"{left} {definition}")
        self.reals.append((name, dims))
        return name

    def observation(self, outcome):
        def real():
            return self.variable(self.rng.choice(SHAPES[2:]), 2)

        def positive():
            return self.positive(CELL, 1)

        text = self.pick(
            lambda: f"log({outcome} / prev({outcome})) ~ normal({real()}, {positive()})",
            lambda: f"{outcome} / premium ~ gamma(mean = exp(sin({real()})), sd = {positive()})",
            lambda: f"({outcome} - prev({outcome}, first = 0)) / premium ~ cauchy({real()}, 1)",
            lambda: f"sqrt({outcome} / premium) ~ normal(sin({real()}), {positive()}) in (0, inf)",
            lambda: (
                f"1 / ({outcome} / premium) ~ mixture(0.1: 1, "
                f"0.4 * inv_logit({real()}): lognormal(0, {positive()}), else: exponential(1))"
            ),
        )
        return text, self.pick("", "", " weight 0.9 ^ (last(calendar) - calendar)")


def well_formed(seed):
    writer = Writer(seed)
    statements = []
    for outcome in ["paid", "reported"][: writer.pick(1, 1, 2)]:
        for guard in writer.pick([""], [""], [" where lag > 2", ""]):
            text, weight = writer.observation(outcome)
            statements.append(text + guard + weight)
    return "\n".join(
        [
            "model random",
            "data paid[company, origin, lag], reported[company, origin, lag]",
            "data premium[company, origin]",
            "const switch = 0.7",
            "anchor ~ normal(0, 1) assumed",
            "twice = 2 * anchor",
            *writer.pick([], [], ["exclude label(calendar) == 2002"]),
            *writer.lines,
            *statements,
        ]
    )
