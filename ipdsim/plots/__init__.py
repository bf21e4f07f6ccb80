"""Pictures of results: one module for each kind of result, on the helpers in ``style``."""
