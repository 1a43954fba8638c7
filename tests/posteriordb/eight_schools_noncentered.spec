model eight_schools_noncentered

data y[school], sigma[school]

mu ~ normal(0, 5)
tau ~ half_cauchy(5)
theta[school] ~ normal(mu, tau)

y ~ normal(theta, sigma)
