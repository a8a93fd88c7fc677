"""AdaHedge."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxregret.core.compiler import once
from jaxregret.core.lanes import at_least
from jaxregret.learners.guarantees import Guarantee, Seating
from jaxregret.learners.protocol import Context, Feedback, Learner


class AdaHedgeState(NamedTuple):
    """S - max S, [m, *lanes], and Delta, [*lanes]."""

    gaps: Array
    mixability_gap: Array


class AdaHedge(Learner):
    """Hedge with eta = ln m / Delta, which needs neither the horizon nor the payoffs' scale.

    Delta starts at 0, when play is uniform over the leaders, and grows each round by
    ln <x, exp(eta g)> / eta. Regret is at most 2 Delta. De Rooij, van Erven, Grünwald and Koolen
    (2014).

    >>> import jaxregret as jr
    >>> jr.replay([[0.0, 1000.0]], jr.AdaHedge()).next_weights.round(4).tolist()
    [0.8, 0.2]
    """

    broadcasts = True

    def init(self, context: Context) -> AdaHedgeState:
        return AdaHedgeState(context.zeros(), jnp.zeros(context.lanes, context.dtype))

    def strategy(self, state: AdaHedgeState, context: Context) -> Array:
        return context.strategies.softmax(_rate(state, context)[None] * state.gaps)

    def update(self, state: AdaHedgeState, feedback: Feedback, context: Context) -> AdaHedgeState:
        strategies, eta = context.strategies, _rate(state, context)
        # At first eta is huge, and would magnify any cancellation.
        scores = once(strategies.centred(state.gaps + feedback.regrets))
        top = strategies.best(scores)
        gaps = once(strategies.lowered(scores, top))
        # From the scores and not from x, in which a weight may have underflowed.
        before, after = (strategies.log_partition(eta[None] * one) for one in (state.gaps, gaps))
        return AdaHedgeState(gaps, state.mixability_gap + at_least(top + (after - before) / eta, 0))

    def guarantee(self, context: Context, seating: Seating) -> Guarantee:
        """A round adds at most eta / 8 to Delta, so Delta^2 <= T ln m / 4 + Delta."""
        value = math.sqrt(context.rounds * context.strategies.log_vertices) + 2
        return Guarantee("sqrt(T ln m) + 2", "De Rooij et al. (2014)", value)


def _rate(state: AdaHedgeState, context: Context) -> Array:
    """The floor on Delta makes eta finite, yet large enough to act as the limit."""
    floor = float(jnp.finfo(state.gaps.dtype).tiny) ** 0.4
    return (context.strategies.log_vertices or 1.0) / at_least(state.mixability_gap, floor)


Adahedge = AdaHedge
"""The command line's `adahedge`, in CamelCase."""
