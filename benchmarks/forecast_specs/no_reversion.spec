model no_reversion extends no_momentum

reversion = 0
