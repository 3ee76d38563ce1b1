"""Who won a finished game: the contract, each kind of adjudicator, and their names."""
