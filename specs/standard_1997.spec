# Priors for `standard_wide`, learned from schedule_p_going_concerns.csv.
# Written by `runoff priors --over company --by line`.
#   comauto: 84 fits
#   medmal: 13 fits
#   othliab: 110 fits
#   ppauto: 77 fits
#   prodliab: 21 fits
#   wkcomp: 57 fits
# `else` holds the priors from before this learning.
model standard_1997 extends standard_wide

learned "1997-12-31"

const log_elr_mean[line] = {
    "comauto": -0.42,
    "medmal": 0.047,
    "othliab": -0.74,
    "ppauto": -0.291,
    "prodliab": -1.09,
    "wkcomp": -0.468,
    else: -0.4,
}
const log_elr_sd[line] = {
    "comauto": 0.143,
    "medmal": 0.085,
    "othliab": 0.37,
    "ppauto": 0.116,
    "prodliab": 0.72,
    "wkcomp": 0.111,
    else: 0.5,
}
log_elr ~ normal(log_elr_mean, log_elr_sd)

const volatility_log_mean[line] = {
    "comauto": -2.39,
    "medmal": -2.55,
    "othliab": -2.06,
    "ppauto": -2.57,
    "prodliab": -0.66,
    "wkcomp": -1.62,
    else: -1.7,
}
const volatility_log_sd[line] = {
    "comauto": 0.74,
    "medmal": 0.45,
    "othliab": 0.98,
    "ppauto": 0.48,
    "prodliab": 0.86,
    "wkcomp": 0.5,
    else: 0.7,
}
volatility ~ lognormal(volatility_log_mean, volatility_log_sd)

const speed_log_mean[line] = {
    "comauto": 0.19,
    "medmal": 0.02,
    "othliab": -0.26,
    "ppauto": 0.52,
    "prodliab": -0.63,
    "wkcomp": 0.08,
    else: 0,
}
const speed_log_sd[line] = {
    "comauto": 0.41,
    "medmal": 0.79,
    "othliab": 0.83,
    "ppauto": 0.35,
    "prodliab": 0.55,
    "wkcomp": 0.37,
    else: 0.8,
}
speed ~ lognormal(speed_log_mean, speed_log_sd)

const shape_log_mean[line] = {
    "comauto": 0.027,
    "medmal": 0.32,
    "othliab": 0.26,
    "ppauto": -0.07,
    "prodliab": 0.393,
    "wkcomp": -0.012,
    else: 0,
}
const shape_log_sd[line] = {
    "comauto": 0.188,
    "medmal": 0.4,
    "othliab": 0.24,
    "ppauto": 0.191,
    "prodliab": 0.149,
    "wkcomp": 0.136,
    else: 0.3,
}
shape ~ lognormal(shape_log_mean, shape_log_sd)

const growth_mean[line] = {
    "comauto": -0.027,
    "medmal": -0.118,
    "othliab": -0.123,
    "ppauto": -0.044,
    "prodliab": -0.15,
    "wkcomp": -0.102,
    else: -0.05,
}
const growth_sd[line] = {
    "comauto": 0.065,
    "medmal": 0.101,
    "othliab": 0.125,
    "ppauto": 0.051,
    "prodliab": 0.27,
    "wkcomp": 0.049,
    else: 0.12,
}
growth ~ normal(growth_mean, growth_sd)

const growth_slope_mean[line] = {
    "comauto": -0.01,
    "medmal": -0.067,
    "othliab": 0.011,
    "ppauto": 0.032,
    "prodliab": 0.013,
    "wkcomp": 0.109,
    else: 0,
}
const growth_slope_sd[line] = {
    "comauto": 0.085,
    "medmal": 0.11,
    "othliab": 0.118,
    "ppauto": 0.124,
    "prodliab": 0.141,
    "wkcomp": 0.047,
    else: 0.1,
}
growth_slope ~ normal(growth_slope_mean, growth_slope_sd)

const noise_log_mean[line] = {
    "comauto": -2.64,
    "medmal": -2.67,
    "othliab": -2.29,
    "ppauto": -3.38,
    "prodliab": -2.35,
    "wkcomp": -3.21,
    else: -2.7,
}
const noise_log_sd[line] = {
    "comauto": 0.55,
    "medmal": 0.4,
    "othliab": 0.5,
    "ppauto": 0.59,
    "prodliab": 0.46,
    "wkcomp": 0.62,
    else: 0.8,
}
noise ~ lognormal(noise_log_mean, noise_log_sd)

const payout_mean[line] = {
    "comauto": -0.17,
    "medmal": -0.92,
    "othliab": -0.68,
    "ppauto": -0.16,
    "prodliab": -1.06,
    "wkcomp": -0.71,
    else: -0.3,
}
const payout_sd[line] = {
    "comauto": 0.5,
    "medmal": 0.85,
    "othliab": 0.65,
    "ppauto": 0.42,
    "prodliab": 0.71,
    "wkcomp": 0.41,
    else: 1,
}
payout ~ normal(payout_mean, payout_sd)

const payout_slope_mean[line] = {
    "comauto": 0.65,
    "medmal": 0.5,
    "othliab": 0.61,
    "ppauto": 0.54,
    "prodliab": 0.82,
    "wkcomp": -0.14,
    else: 0.5,
}
const payout_slope_sd[line] = {
    "comauto": 0.45,
    "medmal": 0.79,
    "othliab": 0.43,
    "ppauto": 0.5,
    "prodliab": 0.54,
    "wkcomp": 0.27,
    else: 0.6,
}
payout_slope ~ normal(payout_slope_mean, payout_slope_sd)

const direct_log_mean[line] = {
    "comauto": -0.58,
    "medmal": -1.87,
    "othliab": -0.93,
    "ppauto": 0.015,
    "prodliab": -1.2,
    "wkcomp": -0.3,
    else: -0.7,
}
const direct_log_sd[line] = {
    "comauto": 0.22,
    "medmal": 0.59,
    "othliab": 0.4,
    "ppauto": 0.134,
    "prodliab": 0.39,
    "wkcomp": 0.2,
    else: 0.5,
}
direct ~ lognormal(direct_log_mean, direct_log_sd)

const pass_through_mean[line] = {
    "comauto": 0.47,
    "medmal": 0.38,
    "othliab": 0.4,
    "ppauto": 0.57,
    "prodliab": 0.215,
    "wkcomp": 0.412,
    else: 0.4,
}
const pass_through_sd[line] = {
    "comauto": 0.24,
    "medmal": 0.157,
    "othliab": 0.28,
    "ppauto": 0.2,
    "prodliab": 0.142,
    "wkcomp": 0.173,
    else: 0.3,
}
pass_through ~ normal(pass_through_mean, pass_through_sd)

const jump_mean[line] = {
    "comauto": 2.58,
    "medmal": 2.57,
    "othliab": 4.32,
    "ppauto": 2.46,
    "prodliab": 6.03,
    "wkcomp": 2.46,
    else: 3,
}
const jump_sd[line] = {
    "comauto": 1.07,
    "medmal": 1.16,
    "othliab": 1.34,
    "ppauto": 1.24,
    "prodliab": 1.66,
    "wkcomp": 1.19,
    else: 1.5,
}
jump ~ normal(jump_mean, jump_sd)
