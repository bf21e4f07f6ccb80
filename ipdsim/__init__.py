"""Learning in repeated games, simulated fast and solved exactly.

Names load on first use, so that ``solve`` does not wait for Mesa, nor ``--help`` for anything.
Their one list is ``__init__.pyi``, which type checkers read too.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
