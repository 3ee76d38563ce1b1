"""The web app that `tangled serve` starts."""
