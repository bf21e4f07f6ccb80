"""``python -m ipdsim`` is the ``ipdsim`` command."""

import sys

from ipdsim.cli import main

if __name__ == "__main__":
    sys.exit(main())
