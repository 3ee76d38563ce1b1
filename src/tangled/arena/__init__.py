"""Matches and ratings, for any Env."""
