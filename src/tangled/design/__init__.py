"""Single-player tasks: spin systems, molecules, and a user's own."""
