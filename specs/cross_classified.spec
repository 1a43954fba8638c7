# Meyers' (2019) CRC model: a level for each origin and a pattern over lags.
# Its priors are vague, so it needs about ten origins. `--col paid=reported` fits reported losses.
model cross_classified extends changing_settlement

log(paid / premium) ~ normal(log_elr + level + pattern, sd)
