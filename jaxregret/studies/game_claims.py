"""Claims about self-play. Each takes the piece on trial, so a test can plant a fault."""

import dataclasses
import math
from collections.abc import Callable

import jax
import numpy as np
from numpy.typing import NDArray
from scipy import special

from jaxregret.core.verdicts import Bound
from jaxregret.games.families import Family
from jaxregret.games.selfplay import SelfPlayResult, selfplay
from jaxregret.learners.echo import Echo
from jaxregret.learners.hedge import Hedge, OptimisticHedge
from jaxregret.learners.hood import Hood
from jaxregret.learners.protocol import Learner
from jaxregret.learners.sqrt_entropy import SqrtEntropy
from jaxregret.studies.claims import Claim, Trial
from jaxregret.studies.curves import Band, Curves
from jaxregret.studies.lemma_claims import random_scores

Floats = NDArray[np.float64]

_SQRT_ENTROPY = SqrtEntropy()
_SUMMED = "sum of the players' positive regrets"


def lifted_response(trial: Trial, response: SqrtEntropy = _SQRT_ENTROPY) -> Claim:
    theta = random_scores(trial, actions=5)
    with jax.enable_x64(True):
        mass, strategy = map(np.asarray, jax.jit(type(response).lifted)(response, theta))
    exact_mass = _bisect_lemma(theta)
    exact = special.softmax(np.sqrt(exact_mass) * (theta - theta.max(0)), axis=0)
    return Claim(
        "echo-response",
        "Lemma 3.1: the response Q_m(theta) that ECHO-OFTRL plays here is the one given by the"
        " zero of the lemma's function.",
        f"The largest relative error in lambda or absolute error in x, against bisection in NumPy,"
        f" over {trial.instances:,} random theta of size 0.01 to 1,000; m = 5."
        " The bound is a tolerance.",
        float(np.maximum(abs(mass / exact_mass - 1).max(), abs(strategy - exact).max())),
        Bound(1e-13, extreme=1.0),
    )


def _bisect_lemma(theta: Floats) -> Floats:
    """Remark 3.2, straight from the paper and sharing no code with the learner."""
    log_m = math.log(len(theta))
    low, high = np.zeros(theta.shape[1]), np.ones(theta.shape[1])
    for _ in range(80):
        mass = (low + high) / 2
        z = np.sqrt(mass) * theta
        pull = 2 * (log_m**2 + 2 * log_m + 2) + 3 + special.logsumexp(z, axis=0)
        below = 1 / np.sqrt(1 - mass) < pull / np.sqrt(mass) + (
            special.softmax(z, axis=0) * theta
        ).sum(0)
        low, high = np.where(below, mass, low), np.where(below, high, mass)
    return (low + high) / 2


def hedge_regret(trial: Trial, learner: Callable[[float], Learner] = Hedge) -> Claim:
    games = Family("uniform", trial.instances, seed=trial.seed)
    # Below the usual rate the first term rules, and the bound is nearly attained.
    eta = 1 / math.sqrt(trial.rounds)
    return _guaranteed(
        "hedge-bound",
        "Hedge's regret is at most ln m / eta + eta T / 8.",
        f"The worst player in {_describe(games)}; eta = {eta:.3g}, T = {trial.rounds:,}.",
        selfplay(games, learner(eta), trial.rounds),
        Hedge(eta),
    )


def hood_regret(trial: Trial, learner: Learner | None = None) -> Claim:
    games = Family("uniform", trial.instances // 4, actions=2, seed=trial.seed)
    # Regret could pass the bound four times over by then.
    rounds = max(trial.rounds, 100_000)
    return _guaranteed(
        "hood-bound",
        "Abbadi, Laraki and Mertikopoulos: at eta = 1 / (60 (N + 1)³), HOOD's regret is at most"
        " 3 L / eta for every T.",
        f"The worst player in {_describe(games)}; T = {rounds:,}.",
        selfplay(games, learner or Hood("theory"), rounds),
        Hood("theory"),
    )


def _guaranteed(
    name: str, statement: str, method: str, run: SelfPlayResult, claimant: Learner
) -> Claim:
    """The run, judged as if `claimant` had played it."""
    (judgement,) = dataclasses.replace(run, learners=[claimant] * len(run.learners)).guarantees
    bound, bands = judgement.as_bound(), (Band.of("self-play", run.regret.max(-1)),)
    curves = Curves(
        method, "larger regret of the two", run.rounds, bands, {"bound at T": bound.value}
    )
    return Claim(name, statement, method, judgement.measured, bound, curves=curves)


def echo_theorem(trial: Trial) -> Claim:
    games = Family("uniform", trial.instances // 4, seed=trial.seed)
    (judgement,) = selfplay(games, Echo("theory"), trial.rounds).guarantees
    return Claim(
        "echo-theorem",
        "Theorem 3.3: at its learning rate, ECHO-OFTRL's summed positive regret is at most"
        " 2^112 N^21 (1 + ln(m + 1))^4 for every T.",
        f"The worst of {_describe(games)}; T = {trial.rounds:,}. At that rate, below 1e-39, play"
        " never leaves the uniform strategy, and the bound exceeds N T for any T that can be run.",
        judgement.measured,
        judgement.as_bound(),
    )


def echo_flat_regret(trial: Trial) -> Claim:
    games = Family("uniform", trial.instances, seed=trial.seed)
    return _against_optimistic_hedge("echo-practical-rate", games, 1.0, trial.rounds)


def echo_under_stress(trial: Trial) -> Claim:
    games = Family("zero-sum", trial.instances // 8, actions=5, seed=trial.seed)
    return _against_optimistic_hedge("echo-large-rate", games, 4.0, trial.rounds)


def _against_optimistic_hedge(name: str, games: Family, eta: float, rounds: int) -> Claim:
    echo, hedge = (selfplay(games, learner(eta), rounds) for learner in (Echo, OptimisticHedge))
    bands = (
        Band.of("ECHO-OFTRL", echo.summed_regret),
        Band.of("optimistic Hedge", hedge.summed_regret),
    )
    worst, rival = (band.quantiles[-1] for band in bands)
    earlier = np.searchsorted(echo.rounds, rounds / 10, "right") - 1
    return Claim(
        name,
        f"No theorem covers ECHO-OFTRL at eta = {eta:g}. Does its regret stop growing?",
        f"The worst {_SUMMED} in {_describe(games)}, at T = {rounds:,}. At"
        f" T = {echo.rounds[earlier]:,} it was {worst[earlier]:,.4g}. Optimistic Hedge went from"
        f" {rival[earlier]:,.4g} to {rival[-1]:,.4g}.",
        float(worst[-1]),
        curves=Curves(
            f"Self-play at eta = {eta:g}: {_describe(games)}", _SUMMED, echo.rounds, bands
        ),
    )


def _describe(games: Family) -> str:
    return f"{games.count:,} {games.name} {' x '.join(map(str, games.actions))} games"
