"""``simulate``: play a match many times and count the outcomes."""
