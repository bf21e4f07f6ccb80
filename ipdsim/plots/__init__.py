"""What the pictures of all results share. Each picture lives beside its result."""
