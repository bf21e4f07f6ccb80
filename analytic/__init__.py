"""Exact mathematics on arrays.

Nothing here imports ipdsim, Mesa or pandas, and no code is shared with the simulators, so their
agreement is evidence. Import from the subpackages.
"""
