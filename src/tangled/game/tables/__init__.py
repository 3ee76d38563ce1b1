"""Tables of all terminal states, and the rule for when to use one."""
