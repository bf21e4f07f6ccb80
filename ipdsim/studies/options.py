"""The options of a sweep, apart so that ``--help`` need not load what they steer."""

from ipdsim.core.options import Count

WORKERS = Count("workers", "Local processes. The default, and the most, is one a core.", 1, 10**6)
