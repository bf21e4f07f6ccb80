import numpy as np
import pytest

from experiments import noisy_cycles


def test_the_linear_theory():
    variance, spectrum = noisy_cycles.theory()
    angles = np.linspace(0, np.pi, 100_001)
    assert variance == pytest.approx(1.35135, abs=1e-5)
    assert spectrum(angles).mean() == pytest.approx(variance, rel=1e-4)
    assert angles[spectrum(angles).argmax()] == pytest.approx(0.1017, abs=1e-4)


def test_single_rounds_fall_short_of_it():
    runs = np.vstack([noisy_cycles.log_odds(1, seed) for seed in range(8)])
    squares = (runs**2).mean(axis=1)
    assert squares.mean() == pytest.approx(1.002, abs=4 * squares.std() / len(squares) ** 0.5)
