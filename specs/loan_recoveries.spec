# Loan maturation in which some defaulted loans are later recovered.
model loan_recoveries extends loan_maturation

# How many of the `defaulted` have since been recovered.
data recovered

recovery_rate ~ beta(2, 4)
recovery_days ~ lognormal(p5 = 30, p95 = 400)
net_default_rate = default_rate * (1 - recovery_rate)

# A recovery waits for the default, and then for the collection. Both waits are exponential.
exposed = max(days - charge_off, 1)
has_defaulted = exponential_cdf(exposed, 1 / default_days)
has_waited = exponential_cdf(exposed, 1 / recovery_days)
both = (default_days * has_defaulted - recovery_days * has_waited) / (default_days - recovery_days)

recovered ~ binomial(defaulted, recovery_rate * both / has_defaulted)
