# Each period keeps `persistence`, between -1 and 1, of the last one's gap to `mean`.
# The first period comes from the stationary distribution.
block ar1(mean, persistence, sd) {
    shock[self] ~ normal(0, sd * (if position(self) == 1 then 1 / sqrt(1 - persistence ^ 2) else 1))
    self = mean + persistence * (prev(self, first = mean) - mean) + shock
}
