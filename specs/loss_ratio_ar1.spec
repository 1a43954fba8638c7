# Forecasts loss ratios that return to a long-run level, as an AR(1) process.
model loss_ratio_ar1 extends loss_ratio_walk

# The share of a gap to `target` that is left a year later.
persistence ~ beta(3, 2)
level[origin] ~ ar1(log(target), persistence ^ period, volatility * sqrt(period))
