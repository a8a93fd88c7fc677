"""The rollout driver."""

from dataclasses import dataclass

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike, DTypeLike
from numpy.typing import NDArray

from jaxregret.core.checks import MAX_SEED, instance_of, whole_number
from jaxregret.core.engine import Engine
from jaxregret.core.plan import Job, log_spaced
from jaxregret.core.precision import checked_dtype, with_dtype
from jaxregret.core.pytree import Module
from jaxregret.core.simulation import checked_rounds
from jaxregret.core.statistics import Estimate
from jaxregret.experts.adversaries import Adversary
from jaxregret.experts.dynamics import Rollout, rollout_context
from jaxregret.experts.potentials import Potential
from jaxregret.experts.randomness import substream
from jaxregret.learners.protocol import Context, Learner


@dataclass(frozen=True)
class RolloutResult(Estimate):
    """The expected regret at the horizon (`mean`, `stderr`, `interval`), and the runs behind it."""

    rounds: NDArray[np.int64]
    """[K]: the recorded rounds. The last is the horizon."""
    regret: NDArray[np.float64]
    """[B, K]: the player's own regret in each rollout, with no control variate."""
    control_variate: bool
    """Whether `samples`, and so the estimate, had a control variate taken off."""


class _Setup(Module):
    player: Learner
    adversary: Adversary
    control: Potential | None
    context: Context
    seed: ArrayLike

    def __call__(self, indices: Array) -> Rollout:
        root = jax.random.key_data(jax.random.key(self.seed, impl="threefry2x32"))
        stream = jax.vmap(substream, (None, 0), -1)(root, indices)
        return Rollout.of(self.player, self.adversary, self.control, self.context, stream)


def rollout_job(
    player: Learner,
    adversary: Adversary,
    experts: int,
    rounds: int,
    rollouts: int,
    seed: int = 0,
    *,
    control_variate: bool = True,
    per_decade: int = 0,
    dtype: DTypeLike = np.float64,
) -> Job:
    """Check `rollout`'s arguments, and describe its work to the engine."""
    rounds, dtype = checked_rounds(rounds), checked_dtype(dtype)
    context = rollout_context(player, adversary, experts, np.int64(rounds), dtype)
    control = adversary.control_potential() if control_variate else None
    setup = _Setup(
        player, adversary, control, context, np.int64(whole_number("seed", seed, 0, MAX_SEED))
    )
    return Job(
        "rollouts",
        with_dtype(setup, dtype),
        lambda start, stop: np.arange(start, stop, dtype=np.uint32),
        whole_number("rollouts", rollouts, 2, 2**32 - 1),
        log_spaced(rounds, per_decade),
    )


def rollout(
    player: Learner,
    adversary: Adversary,
    experts: int = 3,
    rounds: int = 1000,
    rollouts: int = 10_000,
    seed: int = 0,
    *,
    control_variate: bool = True,
    per_decade: int = 0,
    dtype: DTypeLike = np.float64,
    engine: Engine = Engine(),
) -> RolloutResult:
    """Estimate a learner's expected regret against an adversary. Losses are not rescaled.

    Against a balanced adversary, such as comb or max, every player has the same expected regret:
    the estimate measures the adversary, and only `regret`'s spread tells players apart.

    Args:
        player: Any learner.
        adversary: Who chooses the losses.
        experts: How many experts there are.
        rounds: The horizon.
        rollouts: How many independent games to play. Rollout i depends only on the seed and i.
        seed: A whole number, 0 or more.
        control_variate: Cut the variance, without bias, if the adversary offers a way to.
            False gives the plain mean of the player's regret.
        per_decade: Records for each tenfold increase in the rounds. With 0, only the horizon.
        dtype: The player's and adversary's precision. Losses are summed in float64 regardless.
        engine: Tiling, threads and the progress bar.

    >>> import jaxregret as jr
    >>> estimate = jr.rollout(jr.PotentialPlayer(), jr.MaxAdversary(), experts=3, rounds=60)
    >>> print(f"{estimate.mean:.2f} +- {estimate.stderr:.4f}")
    8.23 +- 0.0012
    """
    instance_of("engine", engine, Engine, "Engine()")
    job = rollout_job(
        player, adversary, experts, rounds, rollouts, seed,
        control_variate=control_variate, per_decade=per_decade, dtype=dtype,
    )  # fmt: skip
    regret, samples = engine.run(job)
    return RolloutResult(
        samples, job.marks, regret, control_variate and adversary.control_potential() is not None
    )
