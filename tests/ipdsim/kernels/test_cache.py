"""No state of the compile cache fails a run, or changes its result."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile, _CacheLocator

from ipdsim.kernels.compiler import kernel


def doubled(x):
    return 2 * x


def call(value=21):
    """The result, and whether it came from the cache, as in a new process."""
    compiled = kernel(doubled)
    return compiled(value), bool(compiled.stats.cache_hits)


def full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 4] + bytes(64) + data[len(data) // 4 + 64 :],
    ],
)
def test_a_damaged_file_is_replaced(tmp_path, suffix, damage):
    call()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [call(), call()] == [(42, False), (42, True)]


def test_a_full_disk_costs_only_the_compilation(monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert [call(), call()] == [(42, False)] * 2


def test_no_writable_folder_costs_only_the_compilation(monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    assert [call(), call()] == [(42, False)] * 2


def test_a_failed_write_does_not_leave_another_signatures_code(tmp_path, monkeypatch):
    call()
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert [call(0.25), call(0.25)] == [(0.5, False)] * 2
