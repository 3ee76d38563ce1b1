"""The game's colors, in every picture."""

RED, BLUE, NEUTRAL, INK = "#c62828", "#1565c0", "#5f6b7a", "#1d2430"
EDGE_COLORS = INK, "#b4bac3", "#2eaf4a", "#6a1b9a"  # uncolored, gray, green, purple
