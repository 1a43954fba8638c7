"""Commands: arguments in, one call, rendering out."""
