"""Figures 2, 3 and 4 of Hidaka's paper, with the true limit and simulations added.

    python -m experiments.paper [--out docs/paper] [--redraw]

Writes data.csv and the three pictures, and prints the paper's claims beside what the data show.
"""

import argparse
from pathlib import Path

import pandas as pd

from experiments.paper import claims, data, figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs" / "paper")
    parser.add_argument("--redraw", action="store_true", help="use the data.csv that is there")
    arguments = parser.parse_args()
    path = arguments.out / "data.csv"
    if not arguments.redraw:
        arguments.out.mkdir(parents=True, exist_ok=True)
        data.compute().to_csv(path, index=False, float_format="%.10g")
    elif not path.exists():
        parser.error(f"there is no {path}. Run without --redraw first.")
    table = pd.read_csv(path)
    figures.draw(table, arguments.out)
    print(claims.report(table))


if __name__ == "__main__":
    main()
