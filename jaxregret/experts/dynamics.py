"""One round of prediction with expert advice, and the pure function that plays a whole rollout."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from jaxregret.core.checks import instance_of, whole_number
from jaxregret.core.compiler import once
from jaxregret.core.lanes import largest, over_lanes, total
from jaxregret.core.pytree import broadcasts
from jaxregret.core.simulation import Simulation, checked_rounds, simulate
from jaxregret.experts.adversaries import Adversary, Turn
from jaxregret.experts.potentials import Potential
from jaxregret.experts.randomness import coin_stream, key_stream, next_coins
from jaxregret.learners.adapters import for_lanes
from jaxregret.learners.protocol import Context, Feedback, Learner
from jaxregret.learners.strategy_sets import Simplex

MAX_EXPERTS = 10**7


class RolloutState(NamedTuple):
    """The totals are in the widest float there is, because a float32 sum drifts."""

    learner: Any
    expert_losses: Array
    player_loss: Array
    control_loss: Array
    """The loss of one who follows the control potential. Its mean is the player's: zero."""
    coins: Array


class Rollout(Simulation):
    """A learner against an adversary. The learner suffers its expected loss <p, q>."""

    player: Learner
    adversary: Adversary
    control: Potential | None
    context: Context
    coin_stream: Array
    key_stream: Array

    @classmethod
    def of(
        cls,
        player: Learner,
        adversary: Adversary,
        control: Potential | None,
        context: Context,
        stream: Array,
    ) -> "Rollout":
        """Rollouts that draw on `stream`, which is [2, *lanes]."""
        context = context.replace(lanes=stream.shape[1:])
        return cls(
            for_lanes(player), adversary, control, context, coin_stream(stream), key_stream(stream)
        )

    def start(self) -> RolloutState:
        totals, lanes = self.context.zeros().astype(float), self.context.lanes
        return RolloutState(
            self.player.init(self.context),
            totals,
            totals[0],
            totals[0],
            jnp.zeros(lanes, jnp.uint32),
        )

    def step(self, state: RolloutState, played: Array) -> RolloutState:
        context = self.context.replace(round=played)
        coins = next_coins(self.coin_stream, state.coins, played)
        turn = Turn(
            expert_losses=state.expert_losses.astype(context.dtype),
            player_loss=state.player_loss.astype(context.dtype),
            p=self.player.strategy(state.learner, context),
            t=(played - context.horizon).astype(context.dtype),
            coin=once(2 * (coins & 1).astype(jnp.int32).astype(context.dtype) - 1),
            stream=self.key_stream,
            played=played,
        )
        q = self._losses(turn)
        control_loss = state.control_loss
        if self.control is not None:
            control_loss += total(self._control_weights(self.control, turn), q).astype(float)
        return RolloutState(
            self.player.update(state.learner, Feedback.of(turn.p, -q, context.strategies), context),
            state.expert_losses + q.astype(float),
            state.player_loss + total(turn.p, q).astype(float),
            control_loss,
            coins,
        )

    def record(self, state: RolloutState) -> Array:
        """The player's regret: [*lanes]."""
        return state.player_loss + largest(-state.expert_losses)

    def summary(self, state: RolloutState) -> Array:
        """A sample whose mean is the expected regret: the regret, less the control variate if any.

        The control variate is the sum of <p - grad u(x, t + 1/2), q>.
        """
        return self.record(
            state if self.control is None else state._replace(player_loss=state.control_loss)
        )

    def _losses(self, turn: Turn) -> Array:
        def choose(lanes: Turn) -> Array:
            q = jnp.asarray(
                self.adversary.losses(lanes.replace(t=turn.t, played=turn.played)), turn.p.dtype
            )
            if q.shape != lanes.p.shape:
                name = type(self.adversary).__name__
                raise ValueError(f"{name} gave losses of shape {q.shape}, not {lanes.p.shape}")
            return q

        q: Array = self._on_tile(choose, self.adversary)(turn.replace(t=None, played=None))
        return q

    def _control_weights(self, control: Potential, turn: Turn) -> Array:
        control = control.for_game(len(turn.p), jnp.asarray(self.context.horizon, turn.t.dtype))
        weights: Array = self._on_tile(lambda x: control.gradient(x, turn.t + 0.5), control)(
            -turn.expert_losses
        )
        return weights

    def _on_tile(self, function: Any, piece: Adversary | Potential) -> Any:
        return over_lanes(function, 0 if broadcasts(piece) else len(self.context.lanes))


def rollout_context(
    player: Learner, adversary: Adversary, experts: int, horizon: ArrayLike, dtype: DTypeLike
) -> Context:
    """Check the two sides and the number of experts, and say what the player may know."""
    instance_of("player", player, Learner, "PotentialPlayer(MaxPotential())")
    instance_of("adversary", adversary, Adversary, "CombAdversary()")
    return Context(
        Simplex(whole_number("experts", experts, 2, MAX_EXPERTS)),
        horizon,
        payoff_span=2.0,
        dtype=dtype,
    )


def roll(
    player: Learner,
    adversary: Adversary,
    key: Array,
    *,
    experts: int,
    rounds: int,
    dtype: DTypeLike = float,
) -> Array:
    """The regret in one rollout, as a pure function for `jit`, `vmap` and `grad`.

    With `key = fold_in(key(seed), i)` it is rollout i of the driver.

    >>> import jaxregret as jr
    >>> one = lambda key: jr.roll(jr.Hedge(), jr.CombAdversary(), key, experts=3, rounds=20)
    >>> jax.vmap(one)(jax.random.split(jax.random.key(0), 5)).shape
    (5,)
    """
    context = rollout_context(player, adversary, experts, checked_rounds(rounds), dtype)
    stream = jax.random.key_data(key)
    if stream.shape != (2,):
        raise ValueError(f"key must be one Threefry key, but its data has shape {stream.shape}")
    simulation = Rollout.of(player, adversary, None, context, stream)
    return simulation.record(simulate(simulation, rounds)).astype(dtype)
