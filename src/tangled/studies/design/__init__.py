"""Design runs, their designers and their reports."""
