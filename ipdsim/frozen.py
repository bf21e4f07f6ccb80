"""A helper for frozen specifications."""


def settle(specification: object, **checked: object) -> None:
    """Store checked fields on a frozen dataclass, from its ``__post_init__``."""
    for name, value in checked.items():
        object.__setattr__(specification, name, value)
