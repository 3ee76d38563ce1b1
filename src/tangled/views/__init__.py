"""Figures and HTML reports, drawn from plain data."""
