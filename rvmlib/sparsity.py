"""Bounds on the true error and risk of a rounded RVM, with Λ learned (chapter 14).

Theorem 14.3 [compression] holds for every description at once. The search for a short one
therefore needs no proof: a poor search gives a loose bound, never a false one.
"""

__lazy_modules__ = ["scipy.optimize"]

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dpstrf, dtrtrs
from scipy.optimize import brentq
from scipy.special import expit, gammaln, rel_entr

from ._arrays import Floats, Indices, ReadOnly, iterate_blocks
from ._inputs import require_real
from ._threads import limit_blas_threads
from .model import Model, cost, require_model

#: The largest weight divided by the step, in each rounding that is tried.
QUANTISATION_LEVELS = np.array([1, 2, 3, 4, 5, 6, 8, 11, 16, 24, 40, 100, 1e3, 1e5, 1e8])
#: Rounding may add this many training mistakes, as a fraction of the smaller class.
EXTRA_MISTAKE_RATE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Guarantee(ReadOnly):
    """A rounded classifier, g(x) = step · (z_intercept + Σ_l z_l K(x, x_l)), and its bounds."""

    error: float  #: at least the chance that g misclassifies a new point
    risk: float  #: at least R(g), its expected cost at a new point
    confidence: float  #: the least chance, over the draw of the sample, that both bounds hold
    centres: Indices  #: the rows of ``model.X`` that g uses
    z: Floats  #: an integer for each, never 0
    step: float  #: a power of √2
    mistakes: int  #: how many of the other rows g gets wrong; a score of 0 is a mistake
    bits: float  #: the length of the description of the centres and the integers
    model: Model  #: the model that was rounded
    z_intercept: float = 0.0  #: the integer for the constant column, or 0

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the rounded score g(x) at each row of X."""
        return self.step * (self.model._compute_scores(X, self.centres, self.z) + self.z_intercept)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the rounded classifier's label for each row of X."""
        return self.model.classes[(self.decision_function(X) > 0).astype(int)]

    def __repr__(self) -> str:
        error, risk = np.ceil(1000 * np.array([self.error, self.risk])) / 1000  # up, to stay true
        M = len(self.centres)
        return (
            f"Guarantee at {100 * self.confidence:.10g}% confidence: "
            f"true error <= {error:.3f}, true risk <= {risk:.3f}\n"
            f"  for the rounded classifier (centres: {M}, bits: {self.bits:.0f}, "
            f"mistakes: {self.mistakes} of {self.model.m - M}),\n"
            "  if the rows and new points are independent draws from one distribution,\n"
            "  and the kernel, features and scaling were chosen without these rows."
        )


@limit_blas_threads
def guarantee(model: Model, confidence: float = 0.95) -> Guarantee:
    """Round a model, and bound the result's error and risk on new data, with no test set.

    Λ and ``max_candidates`` may be tuned on the sample. The kernel, the scaling and
    ``fit_intercept`` may not: take them from rows set aside. To choose the best of n settings, pass
    ``confidence=1 - 0.05 / n`` for each. The model of an ``RVMClassifier`` is refused, since a
    pipeline may have preprocessed its rows: use ``rvmlib.sklearn.compute_holdout_bound``.
    """
    require_model(model)
    require_real(confidence, "confidence")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, as 0.95 does, not {confidence!r}")
    _check_for_leakage(model)
    z, steps = _generate_roundings(model)  # a column of z for each candidate
    # The constant column counts in M, but uses no row: every row that is no centre is a test point.
    K, M, is_centre = model.active.K, np.count_nonzero(z, axis=0), z[: len(model.relevant)] != 0
    # A margin that is 0 but for floating-point error may take either sign next time: lower it.
    tolerance = 1e-12 * abs(K).max(axis=0) @ abs(z)

    def compute_margins(rows: slice | Indices, candidates: slice | int = slice(None)) -> Floats:
        return ((K[rows] @ z[:, candidates]).T * model.y[rows]).T - tolerance[candidates]

    blocks = iterate_blocks(model.m, len(steps))
    total_mistakes = np.sum([(compute_margins(rows) <= 0).sum(axis=0) for rows in blocks], axis=0)
    mistakes = total_mistakes - ((compute_margins(model.relevant) <= 0) & is_centre).sum(axis=0)

    # Of the candidates that stay close to the model, take the one whose bound looks least.
    minority_count = min((model.y > 0).sum(), (model.y < 0).sum())
    max_mistakes = (model.margins <= 0).sum() + np.ceil(EXTRA_MISTAKE_RATE * minority_count)
    eligible = np.flatnonzero(total_mistakes <= max(max_mistakes, total_mistakes.min()))
    lengths = _compute_description_length(len(model.w), M, abs(z).max(axis=0, initial=1))
    confidence_term = np.log(2 / (1 - confidence))  # the error and the risk get half of η each
    test_size = np.maximum(model.m - is_centre.sum(axis=0), 1)
    error_rate, complexity = mistakes / test_size, (lengths + confidence_term) / test_size
    estimates = error_rate + np.sqrt(2 * error_rate * complexity) + complexity
    best = eligible[estimates[eligible].argmin()]

    j = round(2 * np.log2(steps[best]))  # only the risk depends on the step, and adds τ_j
    step, centres = 2 ** (j / 2), model.relevant[is_centre[:, best]]
    costs = cost(step * np.delete(compute_margins(slice(None), best), centres))
    tau, tau_j = lengths[best] + confidence_term, np.log(2 * (abs(j) + 1) * (abs(j) + 2))
    return Guarantee(
        error=_compute_error_bound(mistakes[best], len(costs), tau),
        risk=_compute_risk_bound(costs, tau + tau_j),
        confidence=confidence,
        centres=centres,
        z=z[: len(is_centre), best][is_centre[:, best]],
        step=step,
        mistakes=int(mistakes[best]),
        bits=float(lengths[best] / np.log(2)),
        model=model,
        z_intercept=float(z[-1, best]) if len(z) > len(is_centre) else 0.0,
    )


def _compute_description_length(column_count: int, M: Indices, N: Floats) -> Floats:
    """Return τ in (14.2) [eq-fee], for M columns whose integers are at most N in magnitude."""
    centre_length = np.log((M + 1) * (M + 2)) + _compute_log_binomial(column_count, M)
    return centre_length + np.log(N * (N + 1)) + M * np.log(2 * N)


def _compute_error_bound(k: int, n: int, tau: float) -> float:
    """Return B in (14.1) [eq-inverted-tails]: the largest p with Bin(k; n, p) ≥ exp(−τ)."""
    i = np.arange(k + 1)  # the tail is summed in logarithms, since exp(−τ) can underflow
    log_counts = _compute_log_binomial(n, i)
    return _find_root(
        lambda p: -np.logaddexp.reduce(log_counts + i * np.log(p) + (n - i) * np.log1p(-p)) - tau, 0
    )


def _compute_risk_bound(costs: Floats, tau: float) -> float:
    """Return U in (14.1) [eq-inverted-tails]: the largest R with n · kl(mean cost ‖ R) ≤ τ."""
    n, mean = len(costs), float(costs.sum() / max(len(costs), 1))
    return _find_root(lambda R: n * (rel_entr(mean, R) + rel_entr(1 - mean, 1 - R)) - tau, mean)


def _find_root(function: Callable[[float], Any], start: float) -> float:
    """Return the root of an increasing ``function`` between ``start`` and 1, or else 1."""
    epsilon = 1e-12
    return 1.0 if function(1 - epsilon) <= 0 else brentq(function, max(start, epsilon), 1 - epsilon)


def _compute_log_binomial(n: int, k: Indices) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _generate_roundings(model: Model) -> tuple[Floats, Floats]:
    """Return integer weights that approximate the model, a column for each size and step."""
    w, W = model.active.w, expit(model.scores) * expit(-model.scores)
    terms = np.sqrt(W)[:, None] * model.active.K * w  # points near the boundary count most
    gram = terms.T @ terms
    if not gram.any():
        return np.zeros((len(w), 1)), np.ones(1)
    # Pivoting puts first the columns that add most to those before them. With R triangular, the
    # weights u on the first few that best approximate the scores solve R u = target in those rows.
    factor, pivots, rank, _ = dpstrf(gram, tol=1e-17 * gram.max())
    order, R = pivots[:rank] - 1, np.triu(factor[:rank])
    target, R = R.sum(axis=1), R[:, :rank] / w[order]
    counts = np.unique(np.rint(rank ** np.linspace(0, 1, 24)))
    included = np.arange(rank)[:, None] < counts
    largest = abs(dtrtrs(R, target[:, None] * included)[0]).max(axis=0)
    steps = np.outer(np.where(largest > 0, largest, 1), 1 / QUANTISATION_LEVELS).ravel()
    # Solve again from the last row up, rounding each weight, so that the rest compensate.
    included, z = included.repeat(len(QUANTISATION_LEVELS), axis=1), np.zeros((len(w), len(steps)))
    for row in reversed(range(rank)):
        residual = R[row, row:] @ z[row:rank]
        z[row] = included[row] * np.rint((target[row] / steps - residual) / R[row, row])
    # Where the terms nearly cancel, all of those may be inaccurate, so add the exact weights.
    finest_step = abs(w).max() / 2**52
    z = np.column_stack([z[np.argsort(pivots)], np.rint(w / finest_step)])
    return z, np.append(steps, finest_step)


def _check_for_leakage(model: Model) -> None:
    """Raise ``ValueError`` for an estimator's model, or for X centred or scaled by its own rows."""
    advice = (
        "which would void the guarantee. Use rvmlib.sklearn.compute_holdout_bound, or call rvm.fit "
        "with a kernel and a scaling from rows that you set aside and do not train on."
    )
    if model.from_estimator:
        raise ValueError(
            "model comes from RVMClassifier, so its training rows may have determined its width or "
            f"its preprocessing, {advice}"
        )
    # Independent draws have these properties by chance only if they are short decimals, such as ±1.
    for column in model.X.T:
        is_centred = abs(column.mean()) < 1e-6 * column.std()
        spans_unit_interval = (column < 1e-12).sum() == 1 == (column > 1 - 1e-12).sum()
        spans_unit_interval &= np.allclose([column.min(), column.max()], [0, 1], 0, 1e-12)
        if (is_centred or spans_unit_interval) and not np.allclose(
            column, column.round(4), 1e-9, 0
        ):
            raise ValueError(f"the scaling was taken from the training rows of X, {advice}")
