"""What MkDocs does to a page before it renders it."""

import re
from importlib import import_module
from inspect import ismodule

NAMES = re.compile(r"^<!-- every public name of (\S+) -->$", re.MULTILINE)
NO_RUN = re.compile(r"^(```\w+) no-run$", re.MULTILINE)  # a mark for tests/test_docs.py alone


def on_page_markdown(markdown, **_):
    return NAMES.sub(lambda found: entries(found[1]), NO_RUN.sub(r"\1", markdown))


def entries(path):
    """An entry for each name in the module's ``__all__``, functions first.

    A name that ``ipdsim`` exports itself is listed there only.
    """
    module, top = import_module(path), import_module("ipdsim")
    listed = [] if module is top else [getattr(top, name) for name in top.__all__]
    members = {name: getattr(module, name) for name in module.__all__}
    names = [name for name, one in members.items() if not ismodule(one) and one not in listed]
    names.sort(key=lambda name: (name[0].isupper(), name))
    return "\n\n".join(f"::: {path}.{name}" for name in names)
