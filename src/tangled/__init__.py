"""A laboratory for reinforcement learning whose reward is a quantum simulation."""
