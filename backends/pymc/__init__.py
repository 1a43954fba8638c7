"""The PyMC back end."""
