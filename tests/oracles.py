"""Independent values: stored references, and slow code written straight from the papers."""

import json
from pathlib import Path

import numpy as np
from scipy import special

DATA = Path(__file__).parent / "data"
PUBLIC = Path(__file__).parents[2] / "shared" / "inputs" / "public"
GAMES = json.loads((DATA / "games.json").read_text())
EXPERTS = json.loads((DATA / "experts.json").read_text())


def exact_pace(gaps, top, log_actions, copies=1):
    """Lemma 3.1's sqrt(lambda) by bisection in long doubles. Each action may stand for `copies`."""
    gaps, top = np.asarray(gaps, np.longdouble), np.asarray(top, np.longdouble)
    offset = 2 * (log_actions**2 + 2 * log_actions + 2) + 3
    low, high = np.full_like(top, -720), np.full_like(top, 30)
    for _ in range(76):
        middle = (low + high) / 2
        tangent = np.exp(middle)
        pace = tangent / np.sqrt(1 + tangent**2)
        weights = copies * np.exp(pace * gaps)
        mean = (weights * pace * gaps).sum(0) / weights.sum(0)
        below = tangent < offset + np.log(weights.sum(0)) + mean + 2 * pace * top
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return pace


def payoff_vector(payoffs, player, profile):
    table = payoffs[player]
    for other in reversed(range(len(profile))):
        if other != player:
            table = np.tensordot(table, profile[other], ([other], [0]))
    return table


def self_play(payoffs, learners, rounds, alternate=False):
    """Algorithm 1, with (eta, depth, rho, lifted) for each player. Gives regrets and profiles."""
    sums = [np.zeros(actions) for actions in payoffs.shape[1:]]
    regrets = [total.copy() for total in sums]
    emas = [np.zeros((kind[1], len(total))) for kind, total in zip(learners, sums, strict=True)]

    def strategy(player):
        eta, _, _, lifted = learners[player]
        theta = eta * (sums[player] + emas[player].sum(0))
        pace = exact_pace(theta - theta.max(), theta.max(), np.log(len(theta))) if lifted else 1
        return special.softmax(float(pace) * theta)

    def centred(player, profile):
        vector = payoff_vector(payoffs, player, profile)
        return vector - vector @ profile[player]

    profiles = []
    for _ in range(rounds):
        profiles.append([strategy(player) for player in range(len(sums))])
        seen = list(profiles[-1])
        for player, (_, _, rho, _) in enumerate(learners):
            regrets[player] += centred(player, profiles[-1])
            error = centred(player, seen)
            sums[player] += error
            for ema in emas[player]:
                error, ema[:] = error - ema, rho * ema + (1 - rho) * error
            if alternate:
                seen[player] = strategy(player)
    return np.array([regret.max() for regret in regrets]), profiles
