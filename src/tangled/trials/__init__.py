"""Twins, their controls and their referees, on any game."""
