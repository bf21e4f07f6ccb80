"""Score learners as chains: the transfer operator, finite windows and the closure."""
