model garch11

data y[t]

mu ~ flat()
alpha0 ~ flat() in (0, inf)
alpha1 ~ flat() in (0, 1)
beta1 ~ flat() in (0, 1 - alpha1)

variance[t] = 0.25 where t == 1
variance[t] = alpha0 + alpha1 * (prev(y) - mu) ^ 2 + beta1 * prev(variance)
y ~ normal(mean = mu, variance = variance)
