# Forecasts loss ratios as a random walk, for a book with no level to return to.
# The other `loss_ratio_` models extend this one, and replace the walk.
model loss_ratio_walk

# `loss_sd` is the uncertainty of an ultimate that is itself an estimate.
data loss[origin], loss_sd[origin] = 0
known premium[origin]

# Priors are stated by the year, and `period` is an origin's length in years.
period = mean(years(origin) / origin)

target ~ lognormal(p5 = 0.4, p95 = 1.1)
volatility ~ lognormal(p5 = 0.025, p95 = 0.2)
level[origin] ~ random_walk(log(target), volatility * sqrt(period))
loss_ratio = exp(level)

# Chance moves the loss ratio of a small book further.
noise ~ lognormal(p5 = 0.025, p95 = 0.2)
loss / premium ~ gamma(
    mean = loss_ratio,
    variance = (noise * loss_ratio) ^ 2 * mean(premium) / premium + (loss_sd / premium) ^ 2,
)
