pipeline stacked

develop to_lag_10 using paid
forecast all_four
method measurement_error
