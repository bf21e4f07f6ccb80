"""Which strategies and learning rules selection favours."""
