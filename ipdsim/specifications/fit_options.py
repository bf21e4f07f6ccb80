"""The options of ``fit``."""

from dataclasses import replace

from ipdsim.core import options
from ipdsim.core.options import Choice, Count, Option

COLUMNS = Option(
    "columns",
    "The file's column for each role, as in subject=id,match=game,round=period,action=choice,"
    "other=other.choice. Further roles are group, session, seat, payoff, cluster, R, S, T and P, "
    "or with a row for each pair subject1, subject2, action1 and action2.",
)
ACTIONS = Option("actions", "The action for each of the file's labels, as in 1=C,0=D.", signed=True)
BY = Option("by", "A column, such as the treatment, each of whose values is fitted by itself.")
CARRY_OVER = Choice(
    "carry_over",
    "Whether a rule keeps its state between matches: yes, no, or both to fit each.",
    ("both", "yes", "no"),
    default="both",
)
STARTS = Count("starts", "Starts of the search for the maximum.", 1, 10_000, default=10)
SEED = replace(options.SEED, help="Seed of the starts and of the held-out folds.", default=0)
