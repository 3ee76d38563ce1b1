"""A network that predicts the anneal's correlations from those of cheap classical models."""
