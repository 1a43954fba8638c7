# Exponential smoothing that damps large surprises: a recurrence with no closed form.
model smoothing

data loss[origin], premium[origin]

start ~ normal(-0.4, 0.5)
gain ~ beta(2, 2)
noise ~ half_normal(0.2)

surprise[origin] = log(loss / premium) - level
level[origin] = prev(level, first = start) + gain * atan(prev(surprise, first = 0))

log(loss / premium) ~ normal(level, noise)
