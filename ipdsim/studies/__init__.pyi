from .execution import sweep
from .result import Sweep, load_sweep
from .study import Study

__all__ = ["Study", "Sweep", "load_sweep", "sweep"]
