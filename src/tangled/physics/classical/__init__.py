"""Approximations that know nothing of quantum physics."""
