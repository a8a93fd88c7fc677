import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracles import EXPERTS
from scipy import special

import jaxregret as jr
from jaxregret.experts import bounds
from jaxregret.experts.ranking import experts_ahead

pytestmark = pytest.mark.usefixtures("float64")
BOUNDS = {
    "exp-upper": bounds.exp_upper,
    "max-lower": bounds.max_lower,
    "max-upper": bounds.max_upper,
}


@pytest.mark.parametrize(
    "case", [row for row in EXPERTS["potentials"] if row["potential"] == "max"]
)
def test_reference_max_potential(case):
    w, x, t = jr.MaxPotential(case["kappa"]), np.array(case["x"], float), case["t"]
    assert w(x, t) == pytest.approx(case["value"], abs=1e-12)
    for gradient in jax.grad(w), w.gradient:
        np.testing.assert_allclose(jax.jit(gradient)(x, t), case["gradient"], atol=1e-12)
        np.testing.assert_allclose(jax.jit(jax.jacfwd(gradient))(x, t), case["hessian"], atol=1e-12)


@pytest.mark.parametrize("experts", [2, 7, 40, 300])
@pytest.mark.parametrize("w", [jr.MaxPotential(), jr.ExpPotential(0.3)], ids=repr)
def test_fast_gradients_equal_autodiffs(w, experts):
    draw = np.random.default_rng(experts)
    x = np.c_[draw.normal(size=(experts, 4)) * 5, draw.integers(-2, 3, (experts, 4)) * 0.1]
    fast, slow = jax.jit(w.gradient), jax.jit(jax.vmap(jax.grad(w), (1, None), 1))
    for t in -1e4, -3.0, -1e-9:
        np.testing.assert_allclose(fast(x, t), slow(x, t), atol=1e-14)


@pytest.mark.parametrize("experts", [5, 40, 300])
def test_ranks_break_ties_by_index(experts):
    x = np.random.default_rng(0).integers(-3, 3, (experts, 6)) * 1e-3
    expected = np.argsort(np.argsort(-x, 0, kind="stable"), 0)
    np.testing.assert_array_equal(experts_ahead(x), expected)


def test_max_potential_at_the_horizon():
    w, x = jr.MaxPotential(), jnp.array([0.1, -1, 0.1, 0.1])
    assert w(x, 0.0) == pytest.approx(0.1)
    for gradient in jax.grad(w), w.gradient:
        np.testing.assert_allclose(gradient(x, 0.0), np.array([1, 0, 1, 1]) / 3, atol=1e-15)


def test_max_potential_solves_its_equation():
    w, x = jr.MaxPotential(1.7), jnp.array([0.5, -1, 2, 0.3])
    diffusion = 1.7 * np.diag(jax.hessian(w)(x, -2.0)).max()
    assert jax.grad(w, 1)(x, -2.0) == pytest.approx(-diffusion, abs=1e-14)


@pytest.mark.parametrize(("experts", "kappa"), [(2, 2), (3, 2), (4, 8 / 3), (5, 3)])
def test_max_potential_defaults_to_kappa_m(experts, kappa):
    expected = 2 * (experts - 1) / experts * np.sqrt(kappa * 9 / np.pi)
    assert jr.MaxPotential()(jnp.zeros(experts), -9) == pytest.approx(expected)


def test_exp_potential():
    x = np.array([1000.0, 998, -3])
    assert jr.ExpPotential(2)(x, -5) == pytest.approx(special.logsumexp(2 * x) / 2 + 5)
    with pytest.raises(ValueError, match="depends on the horizon"):
        jr.ExpPotential()(x, -5)


def test_a_subclass_does_not_inherit_a_stale_gradient():
    class Tilted(jr.MaxPotential):
        def __call__(self, x, t):
            return (super().__call__(x, t) + x[0]) / 2

    np.testing.assert_allclose(Tilted().gradient(jnp.zeros(2), -1.0), [0.75, 0.25])


@pytest.mark.parametrize("case", [row for row in EXPERTS["bounds"] if row["name"] in BOUNDS])
def test_reference_bounds(case):
    bound = BOUNDS[case["name"]](case["experts"], case["rounds"])
    assert bound.leading == pytest.approx(case["leading"], rel=1e-12)
    assert bound.error <= case["error_at_most"] * (1 + 1e-12)
    # The reference keeps the paper's K3 wherever that is larger than the corrected one.
    if case["name"] != "max-upper" or case["experts"] == 2:
        assert bound.error == pytest.approx(case["error_at_most"], rel=1e-12)


@pytest.mark.parametrize("case", [row for row in EXPERTS["values"] if row.get("player") == "max"])
def test_max_upper_bound_covers_the_exact_worst_case(case):
    assert (
        bounds.max_upper(case["experts"], case["rounds"]).at(case["rounds"]).value > case["value"]
    )
