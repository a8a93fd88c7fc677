"""The heat player's speed, and the time to a sharp estimate, beside plain JAX.

python benchmarks/experts.py    (about two minutes)

The exit status is 1 if a floor is missed. Answers that disagree are an error.
"""

import sys

import jax
import numpy as np
from timing import KAPPA, QUIET, check_means_agree, machine, race, seconds
from yardsticks import plain, plain_heat

import jaxregret as jr
from jaxregret.experts.heat_potential import quadrature_grid

HEAT_FLOOR, PRECISION_FLOOR = 5, 1000
STDERR, ROUNDS = 0.01, 1000


def heat_player(experts: int, rollouts: int, rounds: int) -> bool:
    """Both use the same nodes, and so have the same accuracy."""
    first, step, nodes = quadrature_grid(experts)
    grid, w = first + step * np.arange(nodes), jr.HeatPotential()
    x = np.random.default_rng(0).normal(size=experts)
    expected = jax.grad(plain_heat.potential)(x, -1.0, grid)
    np.testing.assert_allclose(w.gradient(x, -1.0), expected, rtol=0, atol=1e-12)

    yardstick = plain_heat.rollouts(experts, grid, rounds)
    keys = jax.random.split(jax.random.key(0), rollouts)
    match = jr.PotentialPlayer(w), jr.WalkAdversary(), experts, rounds, rollouts
    runs = [
        lambda: jr.rollout(*match, control_variate=False, engine=QUIET).samples,
        lambda: yardstick(keys),
    ]
    (ours, theirs), samples = race(runs, 3)
    check_means_agree(*samples)
    print(
        f"heat player, {experts:3} experts: {rollouts * rounds / ours / 1e6:.3g} million rounds a"
        f" second, {theirs / ours:.1f} x plain (floor {HEAT_FLOOR})",
        flush=True,
    )
    return theirs / ours >= HEAT_FLOOR


def sharp_estimate(experts: int) -> bool:
    """Ours is run to the precision. Plain's time is extrapolated from its variance and speed."""
    match = jr.PotentialPlayer(jr.MaxPotential(KAPPA)), jr.CombAdversary(), experts, ROUNDS
    yardstick = plain.rollouts(experts, KAPPA, ROUNDS)
    keys = jax.random.split(jax.random.key(0), 4096)
    runs = [
        lambda: jr.rollout(*match, precision=STDERR, engine=QUIET).samples,
        lambda: yardstick(keys),
    ]
    cold = seconds(runs[0])
    (ours, batch), (sharp, rough) = race(runs, 3)
    check_means_agree(sharp, rough)
    theirs = batch * rough.var(ddof=1) / STDERR**2 / len(rough)
    print(
        f"s.e. {STDERR}, {experts} experts: {ours:.3g} s for {len(sharp):,} rollouts of variance"
        f" {sharp.var():.2g}; plain {theirs:,.0f} s at variance {rough.var():.0f};"
        f" {theirs / ours:,.0f} x (floor {PRECISION_FLOOR:,}), or {theirs / cold:,.0f} x with"
        " our compilation",
        flush=True,
    )
    return theirs / ours >= PRECISION_FLOOR


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    print(machine())
    met = [sharp_estimate(3), sharp_estimate(4)]
    met += [heat_player(3, 2048, 500), heat_player(10, 1024, 200), heat_player(100, 256, 50)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
