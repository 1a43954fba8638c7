pipeline stacked

develop to_lag_10 using paid
forecast all_four
