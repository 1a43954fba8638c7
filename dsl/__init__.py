"""From a spec's text to checked IR. Imports no NumPy, pandas or sampler."""
