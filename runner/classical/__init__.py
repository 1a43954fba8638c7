"""The classical reserving methods."""
