# No learned priors, which would have seen later years.
model to_lag_10 extends standard_wide

horizon 10
