"""Random games, as pandas and NumPy write them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from ipdsim import InputError
from ipdsim.games import parse_game


def frames(payoffs, named):
    """Each usual arrangement of a game in a DataFrame."""
    m, n = payoffs[0].shape
    axes = ([f"up{i}" for i in range(m)], [f"{'up' if m == n else 'to'}{j}" for j in range(n)])
    row, column = (pd.DataFrame(matrix, *axes[: 2 * named]) for matrix in payoffs)
    if np.array_equal(payoffs[0], payoffs[1].T):
        yield row
    pairs = [list(zip(*both, strict=True)) for both in zip(*payoffs.tolist(), strict=True)]
    yield pd.DataFrame(pairs, row.index, row.columns).map(str)
    both = {"row player": row, "column player": column}
    yield pd.DataFrame({seat: frame.stack() for seat, frame in both.items()}).reset_index()
    if named:
        yield pd.concat(both, axis=1)


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "b.csv": lambda frame, path: frame.to_csv(path, index=False),
    "c.csv.gz": lambda frame, path: frame.to_csv(path, quoting=1),
    "d.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "e.csv": lambda frame, path: frame.to_csv(path, decimal=","),
    "f.tsv": lambda frame, path: frame.to_csv(path, sep="\t", float_format="%.3f"),
    "g.csv": lambda frame, path: frame.to_csv(path, float_format="{:,.3f}".format),
    "h.csv": lambda frame, path: frame.to_csv(path, header=False),
    "i.txt": lambda frame, path: frame.to_csv(path, sep=" "),
    "j.txt": lambda frame, path: frame.to_string(path),
    "k.xlsx": lambda frame, path: frame.to_excel(path),
    "l.parquet": lambda frame, path: frame.to_parquet(path),
    "m.json": lambda frame, path: frame.to_json(path, orient="split"),
}


def saved(payoffs, named, folder):
    for frame in frames(payoffs, named):
        for name, writer in WRITERS.items():
            if name == "h.csv" and frame.columns.nlevels > 1:
                continue  # two matrices that touch, without a header, are one matrix
            writer(frame, folder / name)
            yield folder / name
    one = np.array_equal(payoffs[0], payoffs[1].T)
    for options in ({}, {"delimiter": ",", "fmt": "%.3f"}, {"fmt": "%10g", "footer": "seed 7"}):
        with gzip.open(folder / "n.txt.gz", "wt") as file:
            for matrix, seat in zip(payoffs[: 2 - one], ("row", "column"), strict=False):
                np.savetxt(file, matrix, header=f"{seat} payoffs", **options)
        yield folder / "n.txt.gz"


@pytest.mark.parametrize("seed", range(12))
def test_a_random_game_reads_back_equal_or_is_refused(tmp_path, seed):
    generator = np.random.default_rng(seed)
    m, n = generator.integers(2, 5, 2)
    low, high, unit = [(0, 6, 1), (-9000, 9000, 1), (1, 4000, 0.125)][seed % 3]
    payoffs = generator.integers(low, high, (2, m, m if seed % 2 else n)) * unit
    if seed % 2:
        payoffs[1] = payoffs[0].T
    read = []
    for path in saved(payoffs, seed % 4 < 2, tmp_path):
        try:
            game = parse_game(path)
        except InputError:
            continue
        assert np.array_equal(game.payoffs, payoffs), path.read_bytes()
        read.append(path.name)
    assert len(read) >= 20  # so that refusing everything does not pass
