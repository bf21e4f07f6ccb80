"""Recording against Mesa's DataCollector, and the memory that a file takes to write.

python -m experiments.benchmarks.records
"""

import tempfile
import time
from pathlib import Path

import mesa

import ipdsim
from experiments.benchmarks.timing import one_core, peak_megabytes, print_table

PLAYER, NOISE = "learner:alpha=0.8,beta=1", 0.01
ROUNDS = 10**7
COLLECTED = 30_000  # the collector's cost is linear, and 1e7 rounds would take it 10 GB


def collect(rounds):
    """The same columns from a model that steps under a DataCollector."""
    model = ipdsim.MatchModel(ipdsim.Match(PLAYER, noise=NOISE), seed=1)
    model.datacollector = mesa.DataCollector(
        agent_reporters={
            "seat": "seat",
            "action": "action",
            "other": lambda agent: (model.row if agent.seat else model.column).action,
            "payoff": "payoff",
            "chance_C": "cooperation",
            "chance_D": lambda agent: 1 - agent.cooperation,
            "score_C": lambda agent: agent.scores[0],
            "score_D": lambda agent: agent.scores[1],
        }
    )
    for _ in range(rounds):
        model.step()
    return model.datacollector.get_agent_vars_dataframe()


def record(rounds, target, replicates=1):
    match = ipdsim.Match(PLAYER, noise=NOISE)
    options = {"rounds": rounds // replicates, "replicates": replicates, "seed": 1}
    result = ipdsim.simulate(match, record=target, progress=False, **options)
    return result.record if target is True else None


def nanoseconds(work, rounds, *arguments):
    """Processor time for a round, after a short call that compiles."""
    work(rounds // 100, *arguments)
    begun = time.process_time()
    work(rounds, *arguments)
    return 1e9 * (time.process_time() - begun) / rounds


def main(folder):
    parquet, csv = folder / "play.parquet", folder / "play.csv"
    with one_core():
        costs = {
            "DataCollector, to a DataFrame": min(nanoseconds(collect, COLLECTED) for _ in range(2)),
            "Parquet, 1 run": nanoseconds(record, ROUNDS, parquet),
            "Parquet, 1,000 runs": nanoseconds(record, ROUNDS, parquet, 1000),
            "DataFrame, 1 run": nanoseconds(record, ROUNDS, True),
            "CSV, 1 run of 1e6 rounds": nanoseconds(record, ROUNDS // 10, csv),
        }
    baseline = next(iter(costs.values()))
    rows = [[name, f"{cost:,.0f}", f"{baseline / cost:.0f}"] for name, cost in costs.items()]
    print_table(["record", "ns a round", "times the DataCollector"], rows)
    call = f"import ipdsim as i; i.simulate(i.Match({PLAYER!r}), replicates=1, record='{parquet}', "
    sizes = ROUNDS // 10, ROUNDS
    peaks = [[f"{n:,}", f"{peak_megabytes(f'{call}rounds={n})'):.0f}"] for n in sizes]
    print_table(["rounds to Parquet", "peak MB"], peaks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
