"""``validate``: hold a simulation against the exact answer."""

from ipdsim.validation.judging import judge, validate
from ipdsim.validation.result import Validation

__all__ = ["Validation", "judge", "validate"]
