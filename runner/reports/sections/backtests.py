def sections(run, backtest):
    return []
