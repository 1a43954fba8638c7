# The recommended forecast.
pipeline joint

develop to_lag_10 using paid
forecast state_space
method joint_draws
