"""Specs built to cost the compiler as much as they can. Each takes a size, and gives files."""

HEAD = "model m\ndata y[origin, lag]\na ~ normal(0, 1)\n"


def model(*lines, mean="x"):
    return {"m": HEAD + "\n".join([*lines, f"y ~ normal({mean}, 1)"])}


def nested(form, depth, core="a"):
    for _ in range(depth):
        core = form.replace("X", core)
    return core


def nesting(form, core="a"):
    return lambda n: model(f"x = a * {nested(form, n, core)}")


def series(form, n, joint=", "):
    return joint.join(form.replace("#", str(i + 1)).replace("@", str(i)) for i in range(n))


def chain(form, first="x0[lag] = a * lag"):
    return lambda n: model(first, series(form, n, "\n"), mean=f"x{n}")


def mixture(part, clause=""):
    return lambda n: {
        "m": f"{HEAD}y ~ mixture({series(f'0.0001: {part}', n)}, else: gamma(1, exp(a))){clause}"
    }


def doubling_blocks(n):
    blocks = series(
        "block b#(s) {\nu[self] ~ b@(s + s)\nv[self] ~ b@(s * s)\nself = u + v\n}", n, "\n"
    )
    return model("block b0(s) {\nself ~ normal(s, 1)\n}", blocks, f"x[lag] ~ b{n}(a)")


def swelling_arguments(n, argument):
    blocks = series("block b#(s) {\nself ~ b@(" + argument + ")\n}", n, "\n")
    return model("block b0(s) {\nself ~ normal(s * a, 1)\n}", blocks, f"x[lag] ~ b{n}(1.5)")


def long_blocks(n):
    body = series("u#[self] = u@ + 1", n, "\n")
    block = f"block b(s) {{\nu0[self] ~ normal(s, 1)\n{body}\nself = u{n}\n}}"
    uses = series("x#[lag] ~ b(x@)", 150, "\n")
    return model(block, "x0 = a", uses, mean="x150")


def long_lineage(n):
    files = {
        f"p{i + 1}": f"model p{i + 1} extends p{i}\n" + series(f"v{i}_# = a + #", n, "\n")
        for i in range(18)
    }
    return files | {"p0": model("x = a")["m"], "m": "model m extends p18"}


def stacks_of_stacks(n):
    members = f"models {series('m#', 20)}"
    big = chain("x# = x@ + a")(n)["m"]
    files = {f"m{i + 1}": big.replace("model m", f"model m{i + 1}") for i in range(20)}
    files |= {f"s{i + 1}": f"stack s{i + 1}\n{members}" for i in range(20)}
    return files | {"m": f"stack m\nmodels {series('s#', 20)}"}


def multinomial(n):
    columns = series("c#", n)
    chances = series(f"p / {n - 1}", n - 1)
    return {
        "m": f"model m\ndata {columns}\np ~ beta(2, 2)\n({columns}) ~ multinomial({chances}, 1 - p)"
    }


EXPENSIVE = {
    "cdfs": (nesting("gamma_cdf(X, 2, 3)"), 45),
    "cdfs in arguments": (nesting("inverse_gaussian_cdf(2, X, 3)"), 45),
    "lpdfs": (nesting("inverse_gaussian_lpdf(X, 2, 3)"), 45),
    "named arguments": (nesting("lognormal_cdf(2, mean = X, sd = 1)"), 45),
    "named numbers": (nesting("lognormal_lpdf(2, mean = X, sd = 1)", "0.5"), 45),
    "prevs": (nesting("prev(X + lag, lag, first = a)"), 30),
    "firsts": (nesting("prev(y, first = X)"), 45),
    "running sums": (nesting("sum_to(X, lag)"), 45),
    "ifs": (nesting("(if a > 0 then a else X)"), 95),
    "deep left side": (
        lambda n: {"m": f"{HEAD}{nested('logit(2 / X)', n, 'y')} ~ normal(a, 1)"},
        30,
    ),
    "min": (lambda n: model(f"x = min({series('a + #', n)})"), 4000),
    "longest min": (lambda n: model(f"x = min({series('a + #', n)})"), 100),
    "longest sum": (lambda n: model(mean=series("a", n, " + ")), 99),
    "largest mixture": (mixture("gamma(#, exp(a))", " in (1, 9)"), 99),
    "many point masses": (mixture("#, 0.0001: gamma(#, 2)"), 49),
    "largest multinomial": (multinomial, 100),
    "deepening arguments": (lambda n: swelling_arguments(7, nested("exp(X)", n, "s")), 90),
    "mins of mins": (nesting(f"min(X, {series('#', 90)})"), 45),
    "mixture": (mixture("normal(a, #)"), 1500),
    "bounded mixture": (mixture("gamma(#, exp(a))", " in (1, 9)"), 1500),
    "point masses": (mixture("#, 0.0001: gamma(#, 2)"), 1000),
    "multinomial": (multinomial, 2000),
    "labels": (
        lambda n: model(f"const c[line] = {{{series('"k#": #', n)}, else: 0}}", "x = a * c"),
        4900,
    ),
    "long sums": (chain("x# = x@ + " + series("a", 20, " * ")), 1900),
    "statements": (chain("x# = x@ + a"), 1990),
    "priors": (chain("x#[lag] ~ normal(x@, exp(a))"), 1990),
    "data terms": (chain("x# = x@ * (lag + #.5)"), 1990),
    "recurrences": (chain("x#[lag] = a * prev(x#, first = 0) + x@"), 1990),
    "cycles": (lambda n: model(series("x#[lag] = x# + a", n, "\n"), mean="x1"), 1990),
    "bare cycles": (lambda n: model(series("x# = x# + a", n, "\n"), mean="x1"), 1990),
    "one long cycle": (
        lambda n: chain("x#[lag] = x@ + x@", f"x0[lag] = prev(x{n}, first = a)")(n),
        1990,
    ),
    "guards": (lambda n: model(series("x[lag] ~ normal(a, #) where lag == #", n, "\n")), 500),
    "scalar guards": (
        lambda n: model("const k = 1", series("x = a * # where k == #", n, "\n")),
        500,
    ),
    "observations": (
        lambda n: {"m": HEAD + series("y ~ normal(a, #) where lag == #", n, "\n")},
        500,
    ),
    "exclusions": (
        lambda n: model(
            series("exclude lag == #", 3 * n, "\n"),
            series("y ~ normal(a, #) where origin == #", n, "\n"),
            mean="a",
        ),
        499,
    ),
    "unknown names": (lambda n: model(series("name_# = nmae_#", n, "\n")), 1990),
    "many columns": (lambda n: model(f"data {series('c#[lag]', n)}", "x = a"), 3900),
    "doubling blocks": (doubling_blocks, 7),
    "swelling arguments": (lambda n: swelling_arguments(n, series("s", 40, " + ")), 7),
    "long blocks": (long_blocks, 1800),
    "long lineage": (long_lineage, 1990),
    "stacks of stacks": (stacks_of_stacks, 200),
}
