"""``dynamics``: the deterministic limit of two learning rules, beside the noisy truth."""
