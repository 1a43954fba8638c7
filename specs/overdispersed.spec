# Over-dispersed increments, for a triangle without premium that has zeros or recoveries.
# The mean and variance are those of Renshaw and Verrall's (1998) over-dispersed Poisson model.
model overdispersed

data paid[origin, lag]

# Priors are stated in typical cells, so they serve any unit.
size = typical(paid)

centre ~ lognormal(0.4, 0.7)
level[origin] ~ gamma(mean = centre, cv = 0.6)
ultimate = size * level

share[lag] ~ dirichlet(1)
expected = ultimate * share

# The floor keeps lags where nothing moves from ruling the dispersion.
dispersion ~ lognormal(p5 = 0.0003, p95 = 0.1)
variance = dispersion * size * (expected + 0.002 * size)

paid - prev(paid, first = 0) ~ normal(mean = expected, variance = variance)
