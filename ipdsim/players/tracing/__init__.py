"""A rule's methods as formulas without branches, which the compiled engine can play in lanes.

The methods are run once on unknown numbers. Loops are unrolled, helpers are entered, constants are
read, and both sides of an ``if`` are followed and joined by a selection. Wherever Python would
raise an error, the condition for that joins one more formula, ``fails``.

``graph`` has the formulas, ``numbers`` Python's arithmetic, ``values`` its lists and iterators,
``paths``, ``loops``, ``library`` and ``equivalents`` its functions, ``blocks`` and ``instructions``
its bytecode, ``interpreter`` its control flow, and ``program`` the result, which ``arrays`` runs.
"""
