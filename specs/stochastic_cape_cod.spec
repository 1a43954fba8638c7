# Meyers' (2019) SCC model: one loss ratio for all origins, on cumulative losses.
# It fails his test of calibration, and is here for comparison; `bayesian_cape_cod` is the one to use.
model stochastic_cape_cod extends changing_settlement

expected = premium * exp(log_elr + pattern + sd ^ 2 / 2)

# Expected development is added to the latest diagonal. This normal has his mean and sd.
gap[origin, lag] = 0 where calendar <= last(calendar) or lag == 1
gap[origin, lag] = prev(paid) - prev(expected) where calendar == last(calendar) + 1
gap[origin, lag] = prev(gap)
paid ~ normal(expected + gap, expected * sqrt(expm1(sd ^ 2))) where calendar > last(calendar)

log(paid / premium) ~ normal(log_elr + pattern, sd)
