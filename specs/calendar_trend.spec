# Increments with a calendar-year trend, for reserves under a scenario of future inflation.
# After Barnett and Zehnwirth (2000). A triangle shows changes in inflation well, but can hardly
# tell a steady `trend` from growth, so a scenario is stated as inflation on top of the past's.
model calendar_trend extends overdispersed

# The scenario: so much more inflation a year, for so many years from the valuation.
const extra_inflation = 0, for_years = 100

period = mean(years(lag) / lag)
elapsed = (calendar - last(calendar)) * period
scenario = (1 + extra_inflation) ^ min(max(elapsed, 0), for_years)

# How far a year's inflation strays from the trend.
const volatility = 0.03
trend ~ normal(0.03, 0.04)
drift[calendar] ~ random_walk(0, volatility * sqrt(period))
index = exp(trend * elapsed + drift) * scenario

# The pattern has a slope of its own, so that its prior says nothing of the trend.
decay ~ normal(0.4, 0.4)
share[lag] ~ lognormal(log(0.4 * period) - decay * years(lag), 1)
expected = ultimate * share * index
