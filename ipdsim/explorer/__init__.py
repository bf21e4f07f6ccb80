"""The page in the browser. Only ``server``, ``page`` and ``controls`` need the extra ``app``."""
