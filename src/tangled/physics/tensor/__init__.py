"""The anneal on a tensor network."""
