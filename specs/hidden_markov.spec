# Link ratios that switch from body to tail at an age that each origin's data reveal.
# Goold's (2024) hidden Markov model with a Bondy tail, and with noise that is free of units.
model hidden_markov extends tail_bondy

# The body has its own link ratios. Wider priors would leave the states hard to sample.
body_link[lag] ~ normal(curve, 2 * sd) where lag > 1
body_mean = body_link * prev(paid)
scale = sd * volume

# The chance of staying in the body for another year. No origin returns to it.
stay ~ beta(4, 3)

# The forward filter, as the log odds of the tail before and after seeing a cell.
evidence = normal_lpdf(paid, expected, scale) - normal_lpdf(paid, body_mean, scale)
before[origin, lag] = log_sum_exp(prev(after), log(1 - stay ^ step)) - step * log(stay)
after[origin, lag] = -30 where years(lag) <= body or lag == 1
after[origin, lag] = before + evidence

paid ~ normal(expected, scale) where years(lag) <= body or lag > last(lag)
paid ~ mixture(inv_logit(-before): normal(body_mean, scale), else: normal(expected, scale))
