"""Exact solutions of the quantum anneal."""
