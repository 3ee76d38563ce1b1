"""The paper's experiment, its replicates, sweeps, and the reproduction."""
