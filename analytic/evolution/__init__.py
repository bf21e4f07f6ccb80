"""Selection among kinds of player, given the payoff of each kind against each."""
