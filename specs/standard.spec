# The recommended model for paid and reported losses with premium.
# `runoff models standard_wide` prints its structure.
model standard extends standard_wide
