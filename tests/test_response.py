import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracles import GAMES, exact_pace

import jaxregret as jr
from jaxregret.core.roots import search_cold, search_until_settled
from jaxregret.learners.sqrt_entropy import PaceEquation

pytestmark = pytest.mark.usefixtures("float64")
lifted = jax.jit(jr.SqrtEntropy().lifted)


class OneAndMany(jr.StrategySet):
    """One action, and another that stands for all the other vertices."""

    log_count: float = jr.static()
    size = 2

    @property
    def log_vertices(self):
        return self.log_count

    def log_partition(self, scores):
        return jnp.logaddexp(scores[0], scores[1] + math.log(math.expm1(self.log_count)))

    def best(self, scores):
        return scores.max(0)

    def lowered(self, scores, amount):
        return scores - amount[None]


@pytest.mark.parametrize("case", GAMES["response"], ids=lambda case: str(case["theta"][:3]))
def test_reference_responses(case):
    mass, strategy = lifted(np.array(case["theta"], float))
    np.testing.assert_allclose(mass, case["mass"], rtol=1e-13)
    np.testing.assert_allclose(strategy, case["strategy"], rtol=1e-12)


@pytest.mark.parametrize(
    ("strategies", "dtype"),
    [
        (jr.Simplex(1), np.float64),
        (jr.Simplex(2), np.float64),
        (jr.Simplex(10), np.float64),
        (jr.Simplex(140), np.float64),
        (OneAndMany(20.0), np.float64),
        (OneAndMany(500.0), np.float64),
        (jr.Simplex(3), np.float32),
    ],
    ids=repr,
)
def test_root_is_right_to_rounding_from_any_start(strategies, dtype):
    """Covers the CPU's warm search and the fixed passes that accelerators take."""
    draw, count, log_m = np.random.default_rng(0), 300, strategies.log_vertices
    knee, reach = log_m**2 + 2 * log_m + 3.5, np.log10(np.finfo(dtype).max) - 3
    top = np.r_[
        draw.choice([-1, 1], count) * 10 ** draw.uniform(-3, reach - 3, count),
        -knee * 10 ** draw.uniform(-1, 1, count),
        -knee + draw.normal(size=count) * knee ** draw.uniform(-0.3, 1, count),
    ].astype(dtype)
    spread = 10 ** draw.uniform(-2, 1, top.shape) * np.maximum(1, -top / knee) * max(log_m, 1)
    shape = draw.random((strategies.size, len(top))) ** draw.choice([0, 0.1, 1, 3], top.shape)
    gaps = (-shape * spread).astype(dtype)
    gaps[0] = 0
    copies = np.array([[1], [math.expm1(log_m)]]) if isinstance(strategies, OneAndMany) else 1
    exact = exact_pace(gaps, top, log_m, copies)

    equation = PaceEquation(strategies, gaps, np.minimum(top, dtype(1e12)))
    cold = np.asarray(jax.jit(search_cold)(equation))
    wild = 10 ** draw.uniform(-reach, 12, top.shape)
    near = cold * np.exp(draw.normal(size=top.shape) * 10 ** draw.uniform(-8, 0, top.shape))
    warm = [jax.jit(search_until_settled)(equation, start.astype(dtype)) for start in (wild, near)]
    for root in cold, *warm:
        tangent = np.asarray(root, np.longdouble)
        error = abs(tangent / np.sqrt(1 + tangent**2) / exact - 1)
        assert error.max() < 4 * np.finfo(dtype).eps


@pytest.mark.parametrize(
    "theta",
    [[1.7e308, -1.7e308], [-1.7e308, -1.79e308], [-1e300, -1.1e300], [1e300, 1e300], [-1.79e308]],
    ids=str,
)
def test_the_ends_of_the_floats(theta):
    wide = np.array(theta, np.longdouble)
    gaps = wide - wide.max()
    weights = np.exp(exact_pace(gaps, wide.max(), math.log(len(theta))) * gaps)
    np.testing.assert_allclose(lifted(np.array(theta))[1], (weights / weights.sum()).astype(float))


@pytest.mark.parametrize("theta", [[0, 0, 0], [0.3, -1.2, 0.7], [-5, -6, -9], [-40, -41, -60]])
def test_derivative_is_equation_b7(theta):
    theta = np.array(theta, float)
    mass, x = map(np.asarray, lifted(theta))
    surprise = np.log(x) - x @ np.log(x)
    v = x * surprise
    log_m = math.log(3)
    beta = 2 * (log_m**2 + 2 * log_m + 2) + 3 - x @ np.log(x) - x @ surprise**2
    coupling = 2 / (beta + (mass / (1 - mass)) ** 1.5)
    expected = mass**0.5 * (np.diag(x) - np.outer(x, x) + coupling * np.outer(v, x + v / 2))
    np.testing.assert_allclose(_jacobian(theta), expected, atol=1e-14)


_jacobian = jax.jit(jax.jacrev(jr.SqrtEntropy()))


def test_second_derivative():
    theta, direction = np.array([-5.0, -6, -9]), np.array([0.3, -1, 0.5])
    difference = (_jacobian(theta + 1e-5 * direction) - _jacobian(theta - 1e-5 * direction)) / 2e-5
    np.testing.assert_allclose(jax.jvp(_jacobian, (theta,), (direction,))[1], difference, atol=1e-9)


def test_lanes_vmap_and_dtype():
    thetas = np.random.default_rng(1).normal(size=(3, 6)) * 20
    one_by_one = np.stack([lifted(theta)[1] for theta in thetas.T], 1)
    np.testing.assert_allclose(lifted(thetas)[1], one_by_one, atol=1e-15)
    np.testing.assert_allclose(jax.vmap(jr.SqrtEntropy(), 1, 1)(thetas), one_by_one, atol=1e-15)
    assert lifted(thetas.astype(np.float32))[1].dtype == np.float32
