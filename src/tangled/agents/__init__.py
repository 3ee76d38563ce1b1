"""Agents from their names: built-in ones, stored networks, a user's, and the author's."""
