stack all_four

models no_reversion, no_momentum, state_space, many_programs
holdout 2
