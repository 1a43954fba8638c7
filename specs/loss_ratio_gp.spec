# Forecasts loss ratios that drift smoothly, as a Gaussian process.
model loss_ratio_gp extends loss_ratio_walk

# How far the level strays from `target`, and for how many years.
swing ~ lognormal(p5 = 0.04, p95 = 0.3)
length ~ lognormal(p5 = 2, p95 = 10)
level[origin] ~ gp(log(target), swing, length, kernel = "matern32", over = years(origin))
