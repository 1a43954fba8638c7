model arK

data y[t]

alpha ~ normal(0, 10)
beta1 ~ normal(0, 10)
beta2 ~ normal(0, 10)
beta3 ~ normal(0, 10)
beta4 ~ normal(0, 10)
beta5 ~ normal(0, 10)
sigma ~ cauchy(0, 2.5) in (0, inf)

recent = beta1 * prev(y) + beta2 * prev(y, t, 2) + beta3 * prev(y, t, 3)
y ~ normal(alpha + recent + beta4 * prev(y, t, 4) + beta5 * prev(y, t, 5), sigma)
