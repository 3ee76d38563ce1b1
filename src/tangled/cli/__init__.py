"""The command line: a thin front end that imports heavy modules only when a command runs."""
