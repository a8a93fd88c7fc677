"""The public names. `import jaxregret` loads this module when one is first used."""

from jaxregret.core.engine import Engine
from jaxregret.core.pytree import static
from jaxregret.experts.adversaries import Adversary, CombAdversary, MaxAdversary, Turn
from jaxregret.experts.dynamics import roll
from jaxregret.experts.player import PotentialPlayer
from jaxregret.experts.potentials import ExpPotential, MaxPotential, Potential
from jaxregret.experts.rollout import RolloutResult, rollout
from jaxregret.games.dynamics import Outcome, play
from jaxregret.games.families import Family
from jaxregret.games.normal_form import NormalForm
from jaxregret.games.selfplay import SelfPlayResult, selfplay
from jaxregret.io.load import load
from jaxregret.learners.echo import Echo
from jaxregret.learners.hedge import Hedge, OptimisticHedge
from jaxregret.learners.oftrl import Oftrl
from jaxregret.learners.predictors import EmaCascade, LastRegret, NoPrediction, Predictor
from jaxregret.learners.protocol import Context, Feedback, Learner
from jaxregret.learners.responses import Response, Softmax
from jaxregret.learners.sqrt_entropy import SqrtEntropy
from jaxregret.learners.strategy_sets import Simplex, StrategySet
from jaxregret.studies.verify import verify

__all__ = [
    "Adversary",
    "CombAdversary",
    "Context",
    "Echo",
    "EmaCascade",
    "Engine",
    "ExpPotential",
    "Family",
    "Feedback",
    "Hedge",
    "LastRegret",
    "Learner",
    "MaxAdversary",
    "MaxPotential",
    "NoPrediction",
    "NormalForm",
    "Oftrl",
    "OptimisticHedge",
    "Outcome",
    "Potential",
    "PotentialPlayer",
    "Predictor",
    "Response",
    "RolloutResult",
    "SelfPlayResult",
    "Simplex",
    "Softmax",
    "SqrtEntropy",
    "StrategySet",
    "Turn",
    "load",
    "play",
    "roll",
    "rollout",
    "selfplay",
    "static",
    "verify",
]
