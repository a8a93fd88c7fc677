import jax.numpy as jnp
import pytest

import jaxregret as jr
from jaxregret.report.page import claims_page
from jaxregret.studies import expert_claims, game_claims
from jaxregret.studies.claims import Claim
from jaxregret.studies.verify import make_trial


class TimidAdversary(jr.MaxAdversary):
    def losses(self, turn):
        return 0.8 * super().losses(turn)

    def control_potential(self):
        return jr.MaxPotential(1.28)


class Unlifted(jr.SqrtEntropy):
    def lifted(self, theta):
        return jnp.ones(theta.shape[1:]), jr.Softmax()(theta)


FAULTS = {
    "exp-upper": (expert_claims.exp_player_bound, jr.PotentialPlayer(jr.ExpPotential(0.01))),
    "max-upper": (expert_claims.max_player_bound, jr.PotentialPlayer(jr.MaxPotential(4))),
    "max-lower": (expert_claims.max_adversary_bound, TimidAdversary()),
    "echo-response": (game_claims.lifted_response, Unlifted()),
    "hedge-bound": (game_claims.hedge_regret, lambda eta: jr.Hedge(0.8 * eta)),
}


def test_verdicts_and_that_every_pass_has_a_planted_fault():
    verdicts = {claim.name: claim.verdict for claim in jr.verify(quick=True)}
    assert verdicts == dict.fromkeys(FAULTS, "holds") | {
        "echo-theorem": "vacuous",
        "echo-practical-rate": "observed",
        "echo-large-rate": "observed",
    }


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(name):
    check, fault = FAULTS[name]
    claim = check(make_trial(quick=True), fault)
    assert (claim.name, claim.verdict) == (name, "violated")


def test_a_response_of_nan_is_no_pass():
    class Broken(jr.SqrtEntropy):
        def lifted(self, theta):
            mass, strategy = super().lifted(theta)
            return mass, strategy * jnp.nan

    assert game_claims.lifted_response(make_trial(quick=True), Broken()).verdict == "violated"


def test_text_stays_text_in_the_page():
    page = claims_page([Claim("<b>", "<script>", "a & b", 1.0)], "<i>")
    assert not any(tag in page for tag in ("<b>", "<script>", "<i>", "a & b"))
