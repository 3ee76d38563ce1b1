"""Fitting `learned`: what it learns from, and the command."""
