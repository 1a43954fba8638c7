"""The Stan back end."""
