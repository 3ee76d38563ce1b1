"""Classical rivals against exact simulation, on boards of growing size."""
