"""The checks of the Bayesian workflow, each ending in a verdict."""
