"""Text, tables, numbers and specs, as people write them."""
