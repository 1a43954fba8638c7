# Link ratios for paid and reported losses together, for when their two chain ladders disagree.
# Paid growth depends on the gap to reported, as in Quarg and Mack's (2004) Munich chain ladder.
model link_ratio_joint extends bayesian_mack

data reported[origin, lag]

reported ~ normal(link * prev(reported), usual_sd * sqrt(typical(reported) * abs(prev(reported))))

# Each period pays a share of what is reported by its end and was unpaid at its start.
payout[lag] ~ beta(1.5, 1.5) where lag > 1
expected = prev(paid) + payout * (reported - prev(paid))

paid_noise ~ normal(-4, 1.5)
paid_fade ~ normal(2, 1)
sd[lag] = exp(paid_noise - paid_fade * maturity) * sqrt(step)
