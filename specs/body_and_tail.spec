# The triangle's own link ratios for the body, and an exponential curve for the tail.
# Each ratio is drawn towards the curve, which so takes over as the data thin out.
model body_and_tail extends tail_exponential

development[lag] ~ lognormal(mean = curve - 1, cv = 0.4)
link[lag] = 1 + development where years(lag) > body and lag > 1 and lag <= last(lag)
