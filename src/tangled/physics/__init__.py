"""A batch of Ising couplings in, correlations out."""
