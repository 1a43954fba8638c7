# A tail whose link ratios decay exponentially towards 1, for lines that run off quickly.
# The other tail models extend this one. `--to-lag` sets another horizon.
model tail_exponential extends bayesian_mack

horizon 30

# Up to this age in years, link ratios are free, since a curve seldom fits them.
const body = 2
link[lag] ~ normal(1, leeway) where lag > 1 and years(lag) <= body
link[lag] = curve where lag > 1

# `growth` is the yearly development at age 4, and `decay` the share of it left a year later.
age = years(lag) - step / 2
growth ~ lognormal(p5 = 0.01, p95 = 0.5)
decay ~ uniform(0.1, 0.9)
curve = 1 + step * growth * decay ^ (age - 4)

# Noise that grew with age would swamp the tail.
fade ~ gamma(4, 2)
sd[lag] = usual_sd
