pipeline industry_first

develop to_lag_10 using paid
industry state_space
forecast many_programs
method measurement_error
