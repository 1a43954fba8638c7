# Cape Cod with a full range, for young or thin origins whose premium is at one rate level.
# Buhlmann and Stanard's method learns one loss ratio. Increments may be zero or negative.
model bayesian_cape_cod extends overdispersed

data premium[origin]

loss_ratio ~ lognormal(p5 = 0.3, p95 = 1.3)
ultimate = premium * loss_ratio
