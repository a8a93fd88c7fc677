"""One round of self-play, and the pure function that plays a whole game."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from jaxregret.core.checks import instance_of
from jaxregret.core.compiler import once
from jaxregret.core.lanes import largest, total
from jaxregret.core.pytree import Module, static
from jaxregret.core.simulation import Simulation, checked_rounds, simulate
from jaxregret.games.protocol import Arena, Game, Profile
from jaxregret.learners.adapters import for_lanes
from jaxregret.learners.protocol import Context, Feedback, Learner
from jaxregret.learners.strategy_sets import Simplex


class Outcome(NamedTuple):
    """The end of a game. For a batch, every array gains a first axis of games."""

    regret: Array
    """[N]: signed, in the game's units."""
    swap_regret: Array | None
    last_strategies: tuple[Array, ...]
    """What each player played in the last round: one [m_i] array each."""
    average_strategies: tuple[Array, ...]


class Lineup(Module):
    """Who uses which learner."""

    learners: tuple[Learner, ...]
    seats: tuple[int, ...] | None = static()
    """Each player's index into `learners`, or None if all use the only one."""

    @classmethod
    def of(cls, learners: Learner | Sequence[Learner]) -> "Lineup":
        """From one learner for all, or one for each player."""
        listed: list[Any] = list(learners) if isinstance(learners, list | tuple) else [learners]
        for learner in listed:
            instance_of("a learner", learner, Learner, "Echo()")
        identities = list(map(_identity, listed))
        distinct = dict(zip(identities, listed, strict=True))
        seats = tuple(map(list(distinct).index, identities))
        return cls(tuple(distinct.values()), None if isinstance(learners, Learner) else seats)


def _identity(learner: Learner) -> Any:
    """Equal for learners that are sure to behave alike, so that their players can be stacked."""
    leaves, structure = jax.tree.flatten(learner)
    return structure, *(leaf if isinstance(leaf, float) else id(leaf) for leaf in leaves)


class _Team(Module):
    """Neighbours in one cohort who use one learner, and so run as one array."""

    learner: Learner
    context: Context
    cohort: int = static()
    first: int = static()

    def share(self, profile: Profile) -> Array:
        return profile[self.cohort][:, self.first : self.first + self.context.lanes[0]]


class _Ledger(NamedTuple):
    """A cohort's running sums, apart from the learners' own, so that no learner marks itself."""

    regrets: Array
    strategies: Array
    swaps: Array | None
    """[b, a, ...]: the gain from having played b whenever a was played."""
    last: Array


class SelfPlayState(NamedTuple):
    """Each team's learner state and each cohort's ledger."""

    learners: tuple[Any, ...]
    ledgers: tuple[_Ledger, ...]


class SelfPlay(Simulation):
    """Learners who play one another, round after round, with full feedback."""

    arena: Arena
    teams: tuple[_Team, ...]
    swap: bool = static()
    alternating: bool = static()

    @classmethod
    def of(
        cls, game: Game, lineup: Lineup, horizon: ArrayLike, swap: bool, dtype: DTypeLike | None
    ) -> "SelfPlay":
        """Seat the learners at a game."""
        arena = game.arena(dtype)
        players, *lanes = arena.units.shape
        seats = (0,) * players if lineup.seats is None else lineup.seats
        if len(seats) != players:
            raise ValueError(
                f"the game has {players} players, but {len(seats)} learners were given"
            )
        if swap and not all(isinstance(cohort.strategies, Simplex) for cohort in arena.cohorts):
            raise ValueError("swap regret needs every player to choose from a simplex")
        alternating = any(learner.alternates for learner in lineup.learners)

        teams, waiting = [], iter(seats)
        for index, (strategies, size) in enumerate(arena.cohorts):
            first = 0
            for seat, group in itertools.groupby(itertools.islice(waiting, size)):
                members = len(list(group))
                for count in [1] * members if alternating else [members]:
                    context = Context(
                        strategies,
                        horizon,
                        players=players,
                        dtype=dtype or arena.units.dtype,
                        lanes=(count, *lanes),
                    )
                    teams.append(_Team(for_lanes(lineup.learners[seat]), context, index, first))
                    first += count
        return cls(arena, tuple(teams), swap, alternating)

    def start(self) -> SelfPlayState:
        learners = tuple(team.learner.init(team.context) for team in self.teams)
        ledgers = []
        for strategy in self._profile(learners, 0):
            # The widest float there is: a float32 sum stalls, which would fake a flat regret.
            zeros = jnp.zeros(strategy.shape, float)
            swaps = jnp.zeros((len(zeros), *zeros.shape), float) if self.swap else None
            ledgers.append(_Ledger(zeros, zeros, swaps, jnp.zeros_like(strategy)))
        return SelfPlayState(learners, tuple(ledgers))

    def step(self, state: SelfPlayState, played: Array) -> SelfPlayState:
        # Reading the ledger's copy of the strategies lets the learners overwrite their own.
        seen = feedback = self._feedback(tuple(map(once, self._profile(state.learners, played))))
        learners = list(state.learners)
        for index, team in enumerate(self.teams):
            if self.alternating and index:
                moved = self._profile(learners, played, updated=index)
                seen = self._feedback(moved)
            own = Feedback(*map(team.share, zip(*seen, strict=True)))
            learners[index] = team.learner.update(
                learners[index], own, team.context.replace(round=played)
            )
        return SelfPlayState(tuple(learners), tuple(map(_enter, state.ledgers, feedback)))

    def record(self, state: SelfPlayState) -> tuple[Array, Array | None]:
        """Regret and swap regret, each [N, *lanes]."""
        pairs = zip(self.arena.cohorts, state.ledgers, strict=True)
        regret = self._in_units(
            [cohort.strategies.best(ledger.regrets) for cohort, ledger in pairs]
        )
        swaps = [
            total(largest(ledger.swaps)) for ledger in state.ledgers if ledger.swaps is not None
        ]
        return regret, self._in_units(swaps) if self.swap else None

    def summary(self, state: SelfPlayState) -> tuple[Profile, Profile]:
        """Each cohort's last and average strategies."""
        horizon = jnp.asarray(self.teams[0].context.horizon, float)
        return (
            tuple(ledger.last for ledger in state.ledgers),
            tuple(ledger.strategies / horizon for ledger in state.ledgers),
        )

    def _profile(self, learners: Sequence[Any], played: ArrayLike, updated: int = 0) -> Profile:
        """Everyone's strategy, when the first `updated` teams have already seen this round."""
        parts: list[list[Array]] = [[] for _ in self.arena.cohorts]
        for index, (team, state) in enumerate(zip(self.teams, learners, strict=True)):
            context = team.context.replace(round=played + 1 if index < updated else played)
            parts[team.cohort].append(team.learner.strategy(state, context))
        return tuple(jnp.concatenate(part, 1) for part in parts)

    def _feedback(self, profile: Profile) -> tuple[Feedback, ...]:
        sets = (cohort.strategies for cohort in self.arena.cohorts)
        vectors = self.arena.payoff_vectors(profile)
        chex.assert_trees_all_equal_shapes(vectors, profile)
        return tuple(map(Feedback.of, profile, vectors, sets))

    def _in_units(self, by_cohort: list[Array]) -> Array:
        return jnp.concatenate(by_cohort) * self.arena.units.astype(float)


def _enter(ledger: _Ledger, feedback: Feedback) -> _Ledger:
    strategy, payoffs, regrets = (part.astype(float) for part in feedback)
    swaps = (
        None
        if ledger.swaps is None
        else ledger.swaps + strategy[None] * (payoffs[:, None] - payoffs[None])
    )
    return _Ledger(ledger.regrets + regrets, ledger.strategies + strategy, swaps, feedback.strategy)


def by_player(cohorts: Sequence[Any]) -> tuple[Any, ...]:
    """Split cohorts' arrays, [..., m, players], into one [..., m] array for each player."""
    return tuple(cohort[..., player] for cohort in cohorts for player in range(cohort.shape[-1]))


def play(
    game: Game, learner: Learner | Sequence[Learner], rounds: int, *, swap: bool = False
) -> Outcome:
    """Play a game in its payoffs' dtype, as a pure function for `jit`, `vmap` and `grad`.

    >>> import jaxregret as jr
    >>> game = jr.NormalForm([[[3, -1], [-2, 1]], [[-3, 1], [2, -1]]])
    >>> slope = jax.grad(lambda eta: jr.play(game, jr.Echo(eta), rounds=1000).regret.sum())(0.5)
    >>> print(f"{slope:.1f}")
    -7.7
    """
    instance_of("game", game, Game, "NormalForm(payoffs)")
    simulation = SelfPlay.of(game, Lineup.of(learner), checked_rounds(rounds), swap, None)
    state = simulate(simulation, rounds)

    def tidy(array: Array) -> Array:
        return (array if game.count is None else jnp.moveaxis(array, -1, 0)).astype(
            simulation.arena.units.dtype
        )

    regrets, (last, average) = jax.tree.map(
        tidy, (simulation.record(state), simulation.summary(state))
    )
    return Outcome(regrets[0], regrets[1], by_player(last), by_player(average))
