"""numba's cache of compiled code, made unable to fail a run: what it cannot give is compiled."""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


class OptionalCache(FunctionCache):  # type: ignore[misc]
    """Unpickling a damaged file may raise anything, so every error is a miss."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """A kernel's name has its digest. numba's pickle of a closure varies between processes."""
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()  # a damaged index would otherwise bar every later save
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _CheckedFiles:
    """Stores each entry with a checksum and its key.

    Damaged machine code would crash the process. And numba writes its index first, so after a
    failed write the index can point to the code of another signature.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, entry: Any) -> None:
        content = dumps((key, entry))
        self._files.save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        checksum, content = self._files.load(key) or (None, b"")
        if checksum != hashlib.sha256(content).digest():
            return None
        stored, entry = pickle.loads(content)
        return entry if stored == key else None
