# Forecasts loss ratios that follow an underwriting cycle, as an AR(2) process.
model loss_ratio_ar2 extends loss_ratio_walk

# Partial autocorrelations between -1 and 1 keep the process stationary.
persistence ~ beta(3, 2)
overshoot ~ beta(5, 4)
phi2 = 1 - 2 * overshoot
phi1 = persistence ^ period * (1 - phi2)
level[origin] ~ ar2(log(target), phi1, phi2, volatility * sqrt(period))
