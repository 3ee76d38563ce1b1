"""Games that a person plays."""
