# The model behind `standard_paid`, with wide priors that were learned from no data.
# Each period pays a share of an outlook that moves from the expected loss to the origin's own.
model standard_paid_wide

data paid[origin, lag], premium[origin]

# Curves run in years, so they serve any length of period. `stage` goes from -2 to 2 with age.
step = years(lag) - prev(years(lag), first = 0)
stage = 2 * (years(lag) - 3) / (years(lag) + 3)
size = mean(premium)

# Claims handling changes, so a diagonal counts for less each year.
recency = 0.8 ^ ((last(calendar) - calendar) * mean(step))

# The log loss ratio and the pace of settlement move slowly between origins.
# A market cycle moves even the steadiest book.
log_elr ~ normal(-0.4, 0.5)
volatility ~ lognormal(-1.7, 0.7)
level[origin] ~ gp(log_elr, 0.1 + volatility, 10, kernel = "matern12", over = years(origin))
pace[origin] ~ gp(0, 0.12, 10, kernel = "matern12", over = years(origin))

# Spells of high or low payments, which all origins share.
climate[calendar] ~ gp(0, 0.3, 6, kernel = "matern12", over = years(calendar))

# The yearly rate at which unpaid losses are paid is a curve in age, and lower in the first year.
payout ~ normal(-0.6, 0.8)
payout_slope ~ normal(0.4, 0.7)
payout_bend ~ normal(0, 0.5)
first_year ~ normal(-0.4, 0.4)
curve = payout + payout_slope * stage + payout_bend * (stage ^ 2 - 0.4)
rate = exp(curve + (if years(lag) > 1 then 0 else first_year))
earned = min(years(lag) / mean(years(origin) / origin), 1)
share = earned * (1 - exp(-exp(pace) * sum_to(rate * step, lag)))

# The outlook is Benktander's ultimate, which is Bornhuetter and Ferguson's method applied twice.
unpaid = 1 - prev(share, first = 0)
outlook = prev(paid, first = 0) * (1 + unpaid) + premium * exp(level) * unpaid ^ 2
due = outlook * (share - prev(share, first = 0)) * (if years(lag) > 1 then exp(climate) else 1)
usual = prev(paid, first = 0) + due

# Noise grows with what is due. The floor keeps closed years, which do not move, from ruling it.
noise ~ lognormal(-2.3, 0.8)
noise_slope ~ normal(-0.2, 0.4)
spread = noise * exp(noise_slope * stage) * (abs(due) / step / size + 0.003) ^ 0.6
sd = size * sqrt(step) * (spread + 0.002)

# One cell in 33 holds a large claim, or more rarely a large recovery.
paid ~ mixture(0.97: normal(usual, sd), else: normal(usual + 3.5 * sd, 7 * sd)) weight recency
