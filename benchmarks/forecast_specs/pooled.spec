pipeline pooled

develop to_lag_10 using paid
forecast many_programs
method joint_draws
