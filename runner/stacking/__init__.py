"""Blends of models."""
