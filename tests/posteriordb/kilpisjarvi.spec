model kilpisjarvi

data x, y

alpha ~ normal(9.31290322580645, 100)
beta ~ normal(0, 0.0333333333333333)
sigma ~ flat() in (0, inf)

y ~ normal(alpha + beta * x, sigma)
