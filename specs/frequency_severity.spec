# Losses as the number of claims times their average size, each with its own trend.
# Counts and losses are at ultimate. Rows with only `exposure` are forecast.
model frequency_severity

data claims[origin], loss[origin]
known exposure[origin]

elapsed = years(origin) - mean(years(origin))

# Priors are stated against the data's own averages, so they serve any unit.
frequency_level ~ normal(0, 1)
frequency_trend ~ normal(0, 0.05)
frequency = typical(claims) / typical(exposure) * exp(frequency_level + frequency_trend * elapsed)

severity_level ~ normal(0, 1)
severity_trend ~ normal(0.03, 0.05)
severity = typical(loss) / typical(claims) * exp(severity_level + severity_trend * elapsed)

# `contagion` is the cv of a shock to a whole period's frequency.
contagion ~ lognormal(p5 = 0.02, p95 = 0.3)
claims ~ negative_binomial(exposure * frequency, 1 / contagion ^ 2)

# A sum of gamma claims is gamma, and no claims cost nothing.
claim_cv ~ lognormal(p5 = 0.7, p95 = 5)
shape = max(claims, 1) / claim_cv ^ 2
loss ~ mixture(1 - min(claims, 1): 0, else: gamma(shape, 1 / (severity * claim_cv ^ 2)))
