# The model behind `standard`, with wide priors that were learned from no data.
# Each period, new claims are reported, open claims are revalued, and part of both is paid.
model standard_wide

data paid[origin, lag], reported[origin, lag], premium[origin]

# Curves run in years, so they serve any length of period. `stage` goes from -2 to 2 with age.
step = years(lag) - prev(years(lag), first = 0)
stage = 2 * (years(lag) - 3) / (years(lag) + 3)
size = mean(premium)

# Claims handling changes, so a diagonal counts for less each year.
recency = 0.7 ^ ((last(calendar) - calendar) * mean(step))

# The log loss ratio moves slowly between origins. A market cycle moves even the steadiest book.
log_elr ~ normal(-0.4, 0.5)
volatility ~ lognormal(-1.7, 0.7)
level[origin] ~ gp(log_elr, 0.1 + volatility, 10, kernel = "matern12", over = years(origin))

# Spells of good or bad development, which all origins share.
climate[calendar] ~ gp(0, 0.08, 6, kernel = "matern12", over = years(calendar))

# New claims follow a Weibull curve, once the origin's exposure is earned.
# The outlook gives half weight to how far the origin's reports have run above expectation.
speed ~ lognormal(0, 0.8)
shape ~ lognormal(0, 0.3)
share = min(years(lag) / mean(years(origin) / origin), 1) * (1 - exp(-speed * years(lag) ^ shape))
outlook = premium * exp(level) * (1 - prev(share, first = 0) / 2) + prev(reported, first = 0) / 2
new = outlook * (share - prev(share, first = 0)) * (if years(lag) > 1 then exp(4 * climate) else 1)

# Case reserves prove too high or too low by a share each year.
case = prev(reported, first = 0) - prev(paid, first = 0)
growth ~ normal(-0.05, 0.12)
growth_slope ~ normal(0, 0.1)
usual = prev(reported, first = 0) + new + case * step * (growth + growth_slope * stage + climate)

# Noise grows with what is open. The floor keeps closed years, which do not move, from ruling it.
noise ~ lognormal(-2.7, 0.8)
sd = size * sqrt(step) * (noise * ((abs(case) + 3 * abs(new) / step) / size + 0.015) ^ 0.6 + 0.002)

# Payments are shares of the case reserve, of new claims and of any surprise in reported losses.
payout ~ normal(-0.3, 1)
payout_slope ~ normal(0.5, 0.6)
direct ~ lognormal(-0.7, 0.5)
pass_through ~ normal(0.4, 0.3)
due = case * step * inv_logit(payout + payout_slope * stage - 0.6 * stage ^ 2) + direct * new
slip = size * sqrt(step) * (noise * ((abs(case) + abs(new) / step) / size + 0.015) ^ 0.6 + 0.003)
paid ~ student_t(5, prev(paid) + due + pass_through * (reported - usual), 0.6 * slip) weight recency

# One reported cell in 33 holds a large claim, or more rarely a large release.
jump ~ normal(3, 1.5)
reported ~ mixture(0.97: normal(usual, sd), else: normal(usual + jump * sd, 7 * sd)) weight recency
