# Each period moves from the last by a normal shock.
block random_walk(start, sd) {
    shock[self] ~ normal(0, sd)
    self = prev(self, first = start) + shock
}
