"""Fitting a chip's flaws to measured scores."""
