model arma11

data y[t]

mu ~ normal(0, 10)
phi ~ normal(0, 2)
theta ~ normal(0, 2)
sigma ~ half_cauchy(2.5)

nu[t] = mu + phi * prev(y, first = mu) + theta * prev(y - nu, first = 0)
y ~ normal(nu, sigma)
