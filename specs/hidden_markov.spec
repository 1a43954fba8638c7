# Link ratios that switch from body to tail at an age that each origin's data reveal.
# Goold's (2024) hidden Markov model with a Bondy tail, and with noise that is free of units.
model hidden_markov extends tail_bondy

# The body's own link ratios stray from the curve by less than twice the noise, and less than half
# the development. Wider priors let one late jump hold an origin in the body, which splits the chains.
stray = 2 * sd * (curve - 1) / (4 * sd + curve - 1)
body_link[lag] ~ normal(curve, stray) where lag > 1
body_mean = body_link * prev(paid)
scale = sd * volume

# The chance of staying in the body for another year. No origin returns to it.
stay ~ beta(4, 3)

# What a cell adds to the log odds of the tail, and all that the cells before it have added.
early = years(lag) <= body or lag == 1
evidence = 0 where early
evidence = (expected - body_mean) * (paid - (expected + body_mean) / 2) / scale ^ 2
gained = prev(sum_to(evidence - step * log(stay)))

# The log odds of the tail before seeing a cell, summed over each lag at which it may have begun.
begun = if early then 0 else (1 - stay ^ step) * exp(-gained)
before = log(sum_to(begun)) + gained - step * log(stay)

paid ~ normal(expected, scale) where early or lag > last(lag)
paid ~ mixture(inv_logit(-before): normal(body_mean, scale), else: normal(expected, scale))
