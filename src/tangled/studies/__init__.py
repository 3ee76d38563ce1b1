"""Where the game meets learning: agents from their names, and whole experiments."""
