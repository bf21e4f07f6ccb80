"""The learners of stochastic games, and how they are trained."""
