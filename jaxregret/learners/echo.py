"""ECHO-OFTRL."""

from jax.typing import ArrayLike

from jaxregret.core.pytree import static
from jaxregret.learners.oftrl import OftrlRecipe
from jaxregret.learners.predictors import EmaCascade, Predictor
from jaxregret.learners.responses import Response
from jaxregret.learners.sqrt_entropy import SqrtEntropy


class Echo(OftrlRecipe):
    """ECHO-OFTRL: (lambda, lambda x) = Q_m(eta (S + the sum of an EMA cascade's stages)).

    For N players, `depth` defaults to N and `rho` to 1 - 1/N, as in the paper. The default `eta` is
    a practical one, outside Theorem 3.3, at whose rate (below 1e-39) play never moves. Liu, Farina
    and Ozdaglar (2026), Algorithm 1.

    >>> import jaxregret as jr
    >>> game = jr.NormalForm([[[3, -1], [-2, 1]], [[-3, 1], [2, -1]]])
    >>> row, column = jr.selfplay(game, jr.Echo(eta=1.0), rounds=10_000).last_strategies
    >>> (7 * row).round(3).tolist(), (7 * column).round(3).tolist()
    ([3.0, 4.0], [2.0, 5.0])
    """

    broadcasts = True

    depth: int | None = static(default=None)
    rho: ArrayLike | None = None

    def parts(self) -> tuple[Predictor, Response]:
        return EmaCascade(self.depth, self.rho), SqrtEntropy()
