# Each period keeps `phi1` of the last one's gap to `mean`, and `phi2` of the gap before that.
# The first two periods come from the stationary distribution, which needs
# `phi2 > -1` and `abs(phi1) < 1 - phi2`.
block ar2(mean, phi1, phi2, sd) {
    correlation = phi1 / (1 - phi2)
    shock[self] ~ normal(0, sd)
    gap[self] = shock / sqrt((1 - phi2 ^ 2) * (1 - correlation ^ 2)) where position(self) == 1
    gap[self] = correlation * prev(gap) + shock / sqrt(1 - phi2 ^ 2) where position(self) == 2
    gap[self] = phi1 * prev(gap) + phi2 * prev(gap, self, 2) + shock
    self = mean + gap
}
