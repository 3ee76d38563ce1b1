"""Who designs, and how well."""
