model gp_regr

data x, y

rho ~ gamma(25, 4)
alpha ~ half_normal(2)
sigma ~ half_normal(1)
f[row] ~ gp(0, alpha, rho, kernel = "squared_exponential", over = x)

y ~ normal(mean = f, variance = sigma)
