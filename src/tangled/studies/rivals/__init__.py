"""The benchmark of classical rivals against the truth."""
