"""Players fitted to recorded play by maximum likelihood, and ranked on held-out subjects.

``models`` reads what is to be fitted and ``sample`` arranges the data. ``rules``, ``automata`` and
``baseline`` give each subject's log-likelihood, and ``likelihood`` mixes them. ``search`` finds the
maximum in the coordinates of ``ranges``, and ``inference`` its errors. ``players`` and
``predictions`` let the fitted model play.
"""

from ipdsim.fitting.fitted import FittedModel
from ipdsim.fitting.fitting import fit
from ipdsim.fitting.models import Mixture
from ipdsim.fitting.result import Fit

__all__ = ["Fit", "FittedModel", "Mixture", "fit"]
