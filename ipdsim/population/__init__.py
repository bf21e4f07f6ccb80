"""Many agents on a network, each playing one action a round against all its neighbours.

Names load on first use, so that ``--help`` can read the options alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
