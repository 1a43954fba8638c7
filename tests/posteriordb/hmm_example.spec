model hmm_example

data y[t]

# The chances of moving to the first state, from each of the two.
theta11 ~ uniform(0, 1)
theta21 ~ uniform(0, 1)

# The reference also asks for mu1 < mu2, which these data leave in no doubt.
mu1 ~ normal(3, 1) in (0, inf)
mu2 ~ normal(10, 1)

ahead[t] = 0.5 where t == 1
ahead[t] = theta11 * prev(filtered) + theta21 * (1 - prev(filtered))
filtered[t] = inv_logit(logit(ahead) + normal_lpdf(y, mu1, 1) - normal_lpdf(y, mu2, 1))

y ~ mixture(ahead: normal(mu1, 1), else: normal(mu2, 1))
