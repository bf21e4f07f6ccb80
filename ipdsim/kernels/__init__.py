"""Compiled loops that make the same moves as the Mesa agents."""
