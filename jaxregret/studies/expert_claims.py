"""Claims about experts. Each takes the piece on trial, so a test can plant a fault."""

from jaxregret.experts import bounds
from jaxregret.experts.adversaries import Adversary, CombAdversary, MaxAdversary
from jaxregret.experts.player import PotentialPlayer
from jaxregret.experts.potentials import ExpPotential, MaxPotential
from jaxregret.experts.rollout import rollout
from jaxregret.learners.protocol import Learner
from jaxregret.studies.claims import Claim, Trial
from jaxregret.studies.curves import rollout_curves

# The max potential's two bounds meet at leading order for three experts, so they are sharpest here.
EXPERTS = 3
_EXP_PLAYER, _MAX_PLAYER = PotentialPlayer(ExpPotential()), PotentialPlayer(MaxPotential())
_MAX_ADVERSARY = MaxAdversary()


def exp_player_bound(trial: Trial, player: Learner = _EXP_PLAYER) -> Claim:
    statement = "Example 4.3: the exponential weights player's regret is at most sqrt(2 T ln N)."
    return _worst_rollout(
        "exp-upper", statement, bounds.exp_upper(EXPERTS, trial.rounds), trial, player
    )


def max_player_bound(trial: Trial, player: Learner = _MAX_PLAYER) -> Claim:
    statement = (
        "Example 6.1: the max player's regret is at most 2 (N - 1) / N sqrt(kappa_m T / pi) plus"
        " the error term of Appendix M.2, whose two errata are corrected here."
    )
    return _worst_rollout(
        "max-upper", statement, bounds.max_upper(EXPERTS, trial.rounds), trial, player
    )


def max_adversary_bound(trial: Trial, adversary: Adversary = _MAX_ADVERSARY) -> Claim:
    run = rollout(_MAX_PLAYER, adversary, EXPERTS, trial.rounds, trial.instances, trial.seed)
    return Claim(
        "max-lower",
        "Example 6.1: against the max adversary, any player's expected regret is at least"
        " 2 (N - 1) / N sqrt(2 T / pi) less the error term of Appendix M.1.",
        f"The mean of {trial.instances:,} rollouts with a control variate, and its"
        f" {trial.confidence:.2%} interval; N = {EXPERTS}, T = {trial.rounds:,}.",
        run.mean,
        bounds.max_lower(EXPERTS, trial.rounds).at(trial.rounds),
        margin=run.interval(trial.confidence)[1] - run.mean,
    )


def _worst_rollout(
    name: str, statement: str, claimed: bounds.RegretBound, trial: Trial, player: Learner
) -> Claim:
    """All players share one mean against comb. An upper bound covers each path: take the worst."""
    run = rollout(
        player, CombAdversary(), EXPERTS, trial.rounds, trial.instances, trial.seed,
        control_variate=False, per_decade=10,
    )  # fmt: skip
    bound = claimed.at(trial.rounds)
    return Claim(
        name,
        statement,
        f"The worst of {trial.instances:,} rollouts against the comb adversary, which is a lower"
        f" bound on the player's worst case; N = {EXPERTS}, T = {trial.rounds:,}.",
        float(run.regret[:, -1].max()),
        bound,
        curves=rollout_curves(
            "Regret against the comb adversary", run, "player", {"bound at T": bound.value}
        ),
    )
