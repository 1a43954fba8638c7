# The generalised Bondy tail, in which each link ratio is a power of the last.
# It suits a middling tail, and differs from `tail_exponential` only where link ratios are large.
model tail_bondy extends tail_exponential

curve = exp(step * growth * decay ^ (age - 4))
