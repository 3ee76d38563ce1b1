"""What every layer shares: protocols, spec strings, seeding, files and workers."""
