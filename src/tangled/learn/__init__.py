"""Networks, self-play and training, for any Env. The only user of torch."""
