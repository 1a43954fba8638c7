# The recommended model for paid losses with premium, where reported losses are not known.
# `runoff models standard_paid_wide` prints its structure.
model standard_paid extends standard_paid_wide
