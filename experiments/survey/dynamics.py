"""The leads of two learners in a 2x2 game, written apart from the solver, for the checks."""

import numpy as np
from scipy.special import expit


def pushes_of(match):
    """[seat, outcome]: what each outcome adds to beta * (score C - score D)."""
    signs = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    betas = np.array([[match.row.beta], [match.column.beta]])
    return betas * signs * match.game.payoffs.reshape(2, 4)


def alphas_of(match):
    return np.array([match.row.alpha, match.column.alpha])


def chances_of(match, leads):
    """[point, outcome] from [point, seat]."""
    row, column = (match.noise + (1 - 2 * match.noise) * expit(leads)).T
    return np.stack([p * q for p in (row, 1 - row) for q in (column, 1 - column)], axis=1)


def attractors_of(match):
    """[attractor, seat]: the leads at which the mean dynamics come to rest."""
    alphas, pushes = alphas_of(match), pushes_of(match)
    reach = alphas / (1 - alphas)
    axes = [np.linspace(r * u.min(), r * u.max(), 6) for r, u in zip(reach, pushes, strict=True)]
    leads = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    leads += np.array([0.01, -0.02])  # off any line of symmetry, where a saddle would attract
    for _ in range(int(100 / (1 - alphas.max()))):
        drift = alphas * (leads + chances_of(match, leads) @ pushes.T) - leads
        leads += 0.25 * drift
        if np.abs(drift).max() < 1e-5:
            break
    resting = leads[np.abs(drift).max(axis=1) < 1e-5]
    alike = np.abs(resting[:, None] - resting).max(axis=2, initial=0) < 0.1
    return resting[~np.tril(alike, -1).any(axis=1)]
