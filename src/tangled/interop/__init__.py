"""Adapters to other libraries. Each module needs its own library, and is imported by name."""
