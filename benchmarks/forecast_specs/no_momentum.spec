model no_momentum extends state_space

momentum = 0
