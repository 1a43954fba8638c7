# Sherman's (1984) inverse power tail, for lines that run off slowly.
# It is the heaviest of the tails, so the horizon matters most here.
model tail_inverse_power extends tail_exponential

power ~ lognormal(p5 = 1.2, p95 = 4.5)
curve = 1 + step * growth * (age / 4) ^ -power
