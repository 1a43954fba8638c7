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
    "comauto": -0.447,
    "medmal": 0.001,
    "othliab": -0.75,
    "ppauto": -0.306,
    "prodliab": -0.99,
    "wkcomp": -0.488,
    else: -0.4,
}
const log_elr_sd[line] = {
    "comauto": 0.157,
    "medmal": 0.18,
    "othliab": 0.36,
    "ppauto": 0.104,
    "prodliab": 0.69,
    "wkcomp": 0.155,
    else: 0.5,
}
log_elr ~ normal(log_elr_mean, log_elr_sd)

const volatility_log_mean[line] = {
    "comauto": -2.7,
    "medmal": -2.55,
    "othliab": -2.12,
    "ppauto": -3.15,
    "prodliab": -1.03,
    "wkcomp": -2.17,
    else: -1.7,
}
const volatility_log_sd[line] = {
    "comauto": 0.55,
    "medmal": 0.51,
    "othliab": 0.99,
    "ppauto": 0.4,
    "prodliab": 0.95,
    "wkcomp": 0.58,
    else: 0.7,
}
volatility ~ lognormal(volatility_log_mean, volatility_log_sd)

const speed_log_mean[line] = {
    "comauto": 0.21,
    "medmal": 0.04,
    "othliab": -0.26,
    "ppauto": 0.52,
    "prodliab": -0.61,
    "wkcomp": 0.09,
    else: 0,
}
const speed_log_sd[line] = {
    "comauto": 0.41,
    "medmal": 0.77,
    "othliab": 0.81,
    "ppauto": 0.33,
    "prodliab": 0.57,
    "wkcomp": 0.36,
    else: 0.8,
}
speed ~ lognormal(speed_log_mean, speed_log_sd)

const shape_log_mean[line] = {
    "comauto": 0.02,
    "medmal": 0.27,
    "othliab": 0.25,
    "ppauto": -0.066,
    "prodliab": 0.374,
    "wkcomp": -0.019,
    else: 0,
}
const shape_log_sd[line] = {
    "comauto": 0.21,
    "medmal": 0.36,
    "othliab": 0.23,
    "ppauto": 0.184,
    "prodliab": 0.184,
    "wkcomp": 0.15,
    else: 0.3,
}
shape ~ lognormal(shape_log_mean, shape_log_sd)

const growth_mean[line] = {
    "comauto": -0.019,
    "medmal": -0.111,
    "othliab": -0.118,
    "ppauto": -0.035,
    "prodliab": -0.13,
    "wkcomp": -0.097,
    else: -0.05,
}
const growth_sd[line] = {
    "comauto": 0.073,
    "medmal": 0.095,
    "othliab": 0.125,
    "ppauto": 0.047,
    "prodliab": 0.25,
    "wkcomp": 0.061,
    else: 0.12,
}
growth ~ normal(growth_mean, growth_sd)

const growth_slope_mean[line] = {
    "comauto": -0.022,
    "medmal": -0.064,
    "othliab": 0.003,
    "ppauto": 0.02,
    "prodliab": 0.019,
    "wkcomp": 0.099,
    else: 0,
}
const growth_slope_sd[line] = {
    "comauto": 0.099,
    "medmal": 0.097,
    "othliab": 0.125,
    "ppauto": 0.127,
    "prodliab": 0.135,
    "wkcomp": 0.052,
    else: 0.1,
}
growth_slope ~ normal(growth_slope_mean, growth_slope_sd)

const noise_log_mean[line] = {
    "comauto": -2.64,
    "medmal": -2.68,
    "othliab": -2.3,
    "ppauto": -3.38,
    "prodliab": -2.35,
    "wkcomp": -3.22,
    else: -2.7,
}
const noise_log_sd[line] = {
    "comauto": 0.55,
    "medmal": 0.42,
    "othliab": 0.51,
    "ppauto": 0.59,
    "prodliab": 0.47,
    "wkcomp": 0.63,
    else: 0.8,
}
noise ~ lognormal(noise_log_mean, noise_log_sd)

const payout_mean[line] = {
    "comauto": -0.15,
    "medmal": -0.91,
    "othliab": -0.68,
    "ppauto": -0.14,
    "prodliab": -1.02,
    "wkcomp": -0.69,
    else: -0.3,
}
const payout_sd[line] = {
    "comauto": 0.52,
    "medmal": 0.85,
    "othliab": 0.68,
    "ppauto": 0.43,
    "prodliab": 0.83,
    "wkcomp": 0.44,
    else: 1,
}
payout ~ normal(payout_mean, payout_sd)

const payout_slope_mean[line] = {
    "comauto": 0.61,
    "medmal": 0.54,
    "othliab": 0.63,
    "ppauto": 0.51,
    "prodliab": 0.81,
    "wkcomp": -0.13,
    else: 0.5,
}
const payout_slope_sd[line] = {
    "comauto": 0.48,
    "medmal": 0.78,
    "othliab": 0.45,
    "ppauto": 0.51,
    "prodliab": 0.55,
    "wkcomp": 0.27,
    else: 0.6,
}
payout_slope ~ normal(payout_slope_mean, payout_slope_sd)

const direct_log_mean[line] = {
    "comauto": -0.58,
    "medmal": -1.58,
    "othliab": -0.92,
    "ppauto": 0.032,
    "prodliab": -1.11,
    "wkcomp": -0.3,
    else: -0.7,
}
const direct_log_sd[line] = {
    "comauto": 0.24,
    "medmal": 0.5,
    "othliab": 0.4,
    "ppauto": 0.143,
    "prodliab": 0.45,
    "wkcomp": 0.2,
    else: 0.5,
}
direct ~ lognormal(direct_log_mean, direct_log_sd)

const pass_through_mean[line] = {
    "comauto": 0.48,
    "medmal": 0.383,
    "othliab": 0.4,
    "ppauto": 0.56,
    "prodliab": 0.28,
    "wkcomp": 0.414,
    else: 0.4,
}
const pass_through_sd[line] = {
    "comauto": 0.24,
    "medmal": 0.173,
    "othliab": 0.28,
    "ppauto": 0.21,
    "prodliab": 0.25,
    "wkcomp": 0.178,
    else: 0.3,
}
pass_through ~ normal(pass_through_mean, pass_through_sd)

const jump_mean[line] = {
    "comauto": 2.6,
    "medmal": 2.7,
    "othliab": 4.2,
    "ppauto": 2.61,
    "prodliab": 5.08,
    "wkcomp": 2.6,
    else: 3,
}
const jump_sd[line] = {
    "comauto": 1.11,
    "medmal": 1.24,
    "othliab": 1.24,
    "ppauto": 1.2,
    "prodliab": 1.66,
    "wkcomp": 1.21,
    else: 1.5,
}
jump ~ normal(jump_mean, jump_sd)
