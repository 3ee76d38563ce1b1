"""Designing a spin system."""
