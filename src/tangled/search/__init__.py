"""Batched tree search and the agents built on it, for any Env."""
