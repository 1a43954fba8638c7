# Chain ladder that trusts recent diagonals most, for a book whose pattern has moved.
# After the recency decay of Ledger Analytics' ChainLadder.
model link_ratio_recent extends link_ratio_gamma

# What a diagonal counts for, beside the one a year later.
const decay = 0.8
recency = decay ^ ((last(calendar) - calendar) * step)

paid ~ gamma(mean = expected, variance = variance) weight recency
