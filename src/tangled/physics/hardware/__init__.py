"""Anneals on a D-Wave machine, through Ocean, and a stand-in for one."""
