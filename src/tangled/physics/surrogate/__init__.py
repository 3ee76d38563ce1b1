"""A fast model of the anneal, and its fit to exact simulations."""
