"""A small model for each construct that the random ones lack, with data for it."""

import pandas as pd
from modelling import triangle

ROWS = pd.DataFrame(
    {
        "region": list("aabbcc"),
        "x": [0.3, 1.1, 1.9, 2.2, 3.5, 4.0],
        "y": [0.0, 1.4, 0.7, 0.0, 2.5, 3.1],
        "n": [0, 3, 1, 0, 6, 2],
        "tries": [4, 5, 6, 7, 8, 9],
        "hit": [0, 1, 1, 0, 1, 1],
    }
)
LINES = triangle(4, companies=["a", "b", "c"]).rename(columns={"company": "line"})

CONSTRUCTS = {
    "counts": (
        """
        data n, tries, hit, x
        rate[region] ~ gamma(mean = 2, sd = 1)
        p ~ beta(mean = 0.3, sd = 0.1)
        n ~ mixture(p: 0, else: poisson(rate * x))
        tries ~ negative_binomial(mean = 4 + rate, variance = 20) in (1, inf)
        hit ~ bernoulli(p)
        """,
        ROWS,
    ),
    "truncated_counts": (
        """
        data n, tries
        p ~ beta(2, 2)
        n ~ binomial(tries, p) in (0, 6)
        tries ~ poisson(10 * p) in (2, 12) weight 0.5
        """,
        ROWS,
    ),
    "point_mass": (
        """
        data y, x
        p ~ beta(2, 2)
        m ~ half_normal(2)
        y / x ~ mixture(p: 0, else: gamma(mean = m, cv = 0.5))
        """,
        ROWS,
    ),
    "multinomial": (
        """
        data n, tries, hit, x
        p ~ beta(2, 2)
        q = weibull_cdf(max(x - 1, 0), 1.5, 1 / p) / 2
        (n, tries, hit) ~ multinomial(q, p / 2, 1 - q - p / 2)
        """,
        ROWS,
    ),
    "correlated_lines": (
        """
        data paid[line, origin, lag]
        rho ~ lkj(2, line)
        spread[line] ~ half_normal(0.1)
        shock[line, calendar] ~ normal(0, spread, correlation = rho)
        log(paid / prev(paid)) ~ normal(0.5 / lag + shock, 0.1)
        """,
        LINES,
    ),
    "correlated_outcomes": (
        """
        data paid[line, origin, lag]
        rho ~ lkj(2, line)
        spread[line] ~ half_normal(0.1)
        log(paid / prev(paid)) ~ normal(0.5 / lag, spread, correlation = rho)
        """,
        LINES,
    ),
    "gaussian_processes": (
        """
        data paid[line, origin, lag]
        reach[line] ~ lognormal(1, 0.3)
        own[line, origin] ~ gp(0, 0.2, reach, kernel = "matern52")
        shared[line, lag] ~ gp(6, 1, mean(reach), over = log(lag))
        log(paid) ~ normal(own + shared, 0.3)
        """,
        LINES,
    ),
    "two_way_recurrence": (
        """
        data paid[origin, lag]
        a ~ normal(0, 0.3)
        m[origin, lag] = 1 + a * sin(prev(m, origin, first = 1)) + prev(m, lag, first = a) / 2
        log(paid) ~ normal(5 + m, 1)
        """,
        triangle(4),
    ),
    "prior_through_a_mean": (
        """
        data paid[line, origin, lag]
        pull ~ beta(2, 2)
        s ~ half_normal(1)
        m[line, lag] ~ normal(pull * prev(mean(m, line), first = 5), s)
        log(paid) ~ normal(m, 1)
        """,
        LINES,
    ),
    "ordered_priors": (
        """
        data paid[origin, lag]
        share[lag] ~ normal(0.5, 1) in (prev(share, first = 0), inf)
        top ~ uniform(1, 2)
        sd ~ uniform(0.1, top)
        paid / 1000 ~ inverse_gaussian(mean = share, sd = sd)
        """,
        triangle(4),
    ),
    "correlated_years": (
        """
        data paid[origin, lag], reported[origin, lag]
        rho ~ uniform(-1, 1)
        level[lag] ~ lognormal(1.8, 0.1 + rho ^ 2)
        surprise[origin, lag] = log(reported) - mu
        mu[origin, lag] = level + rho * prev(surprise, origin, first = 0)
        log(reported) ~ normal(mu, 0.2)
        logit(paid / reported) ~ student_t(4, surprise, 1) where prev(paid) > 400
        """,
        triangle(4),
    ),
    "awkward_names": (
        '''
        # A comment may hold */ or """ or {{ braces }}, and end in \\
        model m
        data y, x
        const N = 2, _x__ = 1
        target ~ normal(0, 1)  # */ """
        lambda ~ half_normal(N / 4)
        real[region] ~ normal(target, lambda)
        pm = real * x + 1 / 2
        log_lik = target + _x__
        data_ = log_lik ^ 2
        y ~ normal(pm + data_, 1)
        ''',
        ROWS,
    ),
}
