"""Sweeps: a ``Study`` says what to vary, ``sweep`` runs it and ``load_sweep`` opens its result."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
