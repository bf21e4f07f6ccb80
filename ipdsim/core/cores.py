"""How many processors this process may use."""


def available_cores() -> int:
    """The least of the machine's cores, the affinity mask and a container's quota."""
    from loky import cpu_count  # here, so that only a run pays for the import

    return int(cpu_count())
