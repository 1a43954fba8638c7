# Forecasts the loss ratios of many programs from their line's and an industry trend.
# A program with premium and no history gets its line's range of programs.
# Each program is a `company`; `--col company=program` reads another header.
model many_programs

data loss[line, company, origin], loss_sd[line, company, origin] = 0
known premium[line, company, origin]

# The industry's loss ratio, or any index of it, and its uncertainty in the same units.
known trend[origin], trend_sd[origin] = 0
trend_error[origin] ~ normal(0, 1) assumed
industry = log(trend / mean(trend)) + trend_error * trend_sd / trend

# The prior for each line's loss ratio when the trend stands at its mean.
const elr[line] = {else: 0.65}, elr_cv[line] = {else: 0.25}
line_ratio[line] ~ lognormal(mean = elr, cv = elr_cv) assumed

spread ~ lognormal(p5 = 0.05, p95 = 0.4)
program[line, company] ~ normal(log(line_ratio), spread)

# A program's good or bad spell fades.
period = mean(years(origin) / origin)
persistence ~ beta(3, 2)
volatility ~ lognormal(p5 = 0.025, p95 = 0.2)
spell[line, company, origin] ~ ar1(0, persistence ^ period, volatility * sqrt(period))
loss_ratio = exp(program + industry + spell)

# Chance moves the loss ratio of a small program further.
noise ~ lognormal(p5 = 0.025, p95 = 0.2)
loss / premium ~ gamma(
    mean = loss_ratio,
    variance = (noise * loss_ratio) ^ 2 * sqrt(mean(premium) / premium) + (loss_sd / premium) ^ 2,
)
