# Meyers' (2019) IPI model: CSR on paid and CAY on reported losses, sharing each origin's level.
# It is the most accurate of his models. Its priors are vague, so it needs about ten origins.
model integrated_paid_reported extends correlated_years

data paid[origin, lag]

# Paid losses may still fall short of reported at the last lag, so none of this pattern is fixed.
paid_pattern[lag] ~ normal(0, sqrt(10))
speedup ~ normal(0, 0.05)

paid_step[lag] ~ uniform(1e-5, 1)
paid_sd = sqrt(sum_from(paid_step, lag))

log(paid / premium) ~ normal(log_elr + level + paid_pattern * (1 - speedup) ^ (origin - 1), paid_sd)
