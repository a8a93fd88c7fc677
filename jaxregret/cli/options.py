"""Options that several commands share, and what the names in them stand for."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jaxregret as jr

if TYPE_CHECKING:
    from jaxregret.api import Adversary, Learner

# Each name's constructor, and the options that it takes.
LEARNERS: dict[str, tuple[Callable[..., "Learner"], tuple[str, ...]]] = {
    "echo": (lambda **given: jr.Echo(**given), ("eta", "depth", "rho")),
    "hedge": (lambda **given: jr.Hedge(**given), ("eta",)),
    "optimistic-hedge": (lambda **given: jr.OptimisticHedge(**given), ("eta",)),
    "exp": (lambda **given: jr.PotentialPlayer(jr.ExpPotential(**given)), ("eta",)),
    "max": (lambda **given: jr.PotentialPlayer(jr.MaxPotential(**given)), ("kappa",)),
}
ADVERSARIES: dict[str, Callable[[], "Adversary"]] = {
    "comb": lambda: jr.CombAdversary(),
    "max": lambda: jr.MaxAdversary(),
}


def count(text: str) -> int:
    """A whole number, also as 1e6 or 1_000_000."""
    try:
        if float(text).is_integer():
            return int(float(text))
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a whole number")


def count_option(description: str) -> Any:
    """An option that takes a whole number."""
    return typer.Option(parser=count, metavar="N", help=description)


Rounds = Annotated[int, count_option("The horizon T, such as 1e6.")]
Seed = Annotated[int, typer.Option(help="Instance i depends only on this and on i.")]
Eta = Annotated[float | None, typer.Option(help="The learning rate. Default: the learner's own.")]
Depth = Annotated[
    int | None, typer.Option(help="Stages in ECHO's cascade. Default: the number of players.")
]
Rho = Annotated[float | None, typer.Option(help="Decay of ECHO's cascade. Default: 1 - 1/players.")]
Kappa = Annotated[
    float | None, typer.Option(help="The max player's diffusion factor. Default: the paper's.")
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the regret curves: .png, .svg or .pdf.")
]


def make_learners(names: list[str], **options: float | None) -> list["Learner"]:
    """Learners by name, each with the options that it takes. One that none takes is refused."""
    from jaxregret.core.checks import named

    given = {option: value for option, value in options.items() if value is not None}
    kinds = {name: named("learner", name, LEARNERS) for name in names}
    for option in given:
        if not any(option in takes for _, takes in kinds.values()):
            raise ValueError(f"--{option} does not apply to {' or '.join(kinds)}")
    made = {
        name: make(**{option: given[option] for option in takes if option in given})
        for name, (make, takes) in kinds.items()
    }
    return [made[name] for name in names]
