"""Players given only by what they do in a state, and the chains that stand for two of them."""
