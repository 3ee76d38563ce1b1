"""What can be designed: spin systems, molecules, chromophores, or a user's own."""
