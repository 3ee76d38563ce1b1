"""Designing a molecule in three dimensions."""
