"""Who meets whom: named networks, and graphs of the user's own."""
