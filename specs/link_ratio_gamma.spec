# Chain ladder with gamma losses, for a skewed range that stays above zero.
# After Ledger Analytics' ChainLadder, with priors that are free of units.
model link_ratio_gamma extends bayesian_mack

link[lag] ~ lognormal(0, min(leeway, 2)) where lag > 1

# Variance is proportional to the previous cell, unless that is so small that paths would die out.
variance = (link * usual_sd) ^ 2 * prev(paid) * min(size, 30 * prev(paid))

paid ~ gamma(mean = expected, variance = variance)
