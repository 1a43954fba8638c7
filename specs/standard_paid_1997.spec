# Priors for `standard_paid_wide`, learned from schedule_p_going_concerns.csv.
# Written by `runoff priors --over company --by line`.
#   comauto: 84 fits
#   medmal: 13 fits
#   othliab: 110 fits
#   ppauto: 77 fits
#   prodliab: 21 fits
#   wkcomp: 57 fits
# `else` holds the priors from before this learning.
model standard_paid_1997 extends standard_paid_wide

learned "1997-12-31"

const log_elr_mean[line] = {
    "comauto": -0.513,
    "medmal": -0.382,
    "othliab": -0.95,
    "ppauto": -0.306,
    "prodliab": -1.46,
    "wkcomp": -0.536,
    else: -0.4,
}
const log_elr_sd[line] = {
    "comauto": 0.179,
    "medmal": 0.136,
    "othliab": 0.4,
    "ppauto": 0.073,
    "prodliab": 0.56,
    "wkcomp": 0.119,
    else: 0.5,
}
log_elr ~ normal(log_elr_mean, log_elr_sd)

const volatility_log_mean[line] = {
    "comauto": -2.41,
    "medmal": -1.94,
    "othliab": -2.2,
    "ppauto": -2.81,
    "prodliab": -0.9,
    "wkcomp": -1.95,
    else: -1.7,
}
const volatility_log_sd[line] = {
    "comauto": 0.53,
    "medmal": 0.43,
    "othliab": 1.3,
    "ppauto": 0.43,
    "prodliab": 1.25,
    "wkcomp": 0.63,
    else: 0.7,
}
volatility ~ lognormal(volatility_log_mean, volatility_log_sd)

const payout_mean[line] = {
    "comauto": -0.28,
    "medmal": -0.94,
    "othliab": -0.56,
    "ppauto": -0.16,
    "prodliab": -0.52,
    "wkcomp": -0.66,
    else: -0.6,
}
const payout_sd[line] = {
    "comauto": 0.34,
    "medmal": 0.46,
    "othliab": 0.57,
    "ppauto": 0.22,
    "prodliab": 0.8,
    "wkcomp": 0.48,
    else: 0.8,
}
payout ~ normal(payout_mean, payout_sd)

const payout_slope_mean[line] = {
    "comauto": 0.78,
    "medmal": 1.07,
    "othliab": 0.95,
    "ppauto": 0.21,
    "prodliab": 1.37,
    "wkcomp": -0.28,
    else: 0.4,
}
const payout_slope_sd[line] = {
    "comauto": 0.35,
    "medmal": 0.4,
    "othliab": 0.84,
    "ppauto": 0.31,
    "prodliab": 0.76,
    "wkcomp": 0.25,
    else: 0.7,
}
payout_slope ~ normal(payout_slope_mean, payout_slope_sd)

const payout_bend_mean[line] = {
    "comauto": 0.22,
    "medmal": -0.17,
    "othliab": 0.21,
    "ppauto": 0.38,
    "prodliab": 0.38,
    "wkcomp": -0.083,
    else: 0,
}
const payout_bend_sd[line] = {
    "comauto": 0.31,
    "medmal": 0.24,
    "othliab": 0.59,
    "ppauto": 0.34,
    "prodliab": 0.33,
    "wkcomp": 0.138,
    else: 0.5,
}
payout_bend ~ normal(payout_bend_mean, payout_bend_sd)

const first_year_mean[line] = {
    "comauto": -0.21,
    "medmal": -0.51,
    "othliab": -0.26,
    "ppauto": -0.64,
    "prodliab": -0.01,
    "wkcomp": -0.566,
    else: -0.4,
}
const first_year_sd[line] = {
    "comauto": 0.21,
    "medmal": 0.23,
    "othliab": 0.35,
    "ppauto": 0.23,
    "prodliab": 0.39,
    "wkcomp": 0.128,
    else: 0.4,
}
first_year ~ normal(first_year_mean, first_year_sd)

const noise_log_mean[line] = {
    "comauto": -2,
    "medmal": -2.02,
    "othliab": -1.76,
    "ppauto": -2.67,
    "prodliab": -1.93,
    "wkcomp": -2.67,
    else: -2.3,
}
const noise_log_sd[line] = {
    "comauto": 0.5,
    "medmal": 0.39,
    "othliab": 0.46,
    "ppauto": 0.6,
    "prodliab": 0.72,
    "wkcomp": 0.64,
    else: 0.8,
}
noise ~ lognormal(noise_log_mean, noise_log_sd)

const noise_slope_mean[line] = {
    "comauto": -0.41,
    "medmal": -0.075,
    "othliab": -0.16,
    "ppauto": -0.41,
    "prodliab": -0.44,
    "wkcomp": -0.46,
    else: -0.2,
}
const noise_slope_sd[line] = {
    "comauto": 0.42,
    "medmal": 0.182,
    "othliab": 0.43,
    "ppauto": 0.32,
    "prodliab": 0.6,
    "wkcomp": 0.37,
    else: 0.4,
}
noise_slope ~ normal(noise_slope_mean, noise_slope_sd)
