"""`jaxregret tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import jaxregret as jr
from jaxregret.cli import games as sources
from jaxregret.cli import options, output, pieces
from jaxregret.cli.session import Session, long_running

_FAMILY_HELP = "For a player: network (the default), ranks or shift; or any player to start from."
_AGAINST_HELP = "For a player: exact or greedy. Default: exact, if the lattice is small enough."
_POTENTIAL_HELP = "Find the tightest kappa of heat, max, or a FILE.py:NAME that takes kappa."
_OUT_HELP = "Where the result goes. Default: the first free one of tuned-1.npz, tuned-2.npz, ..."
# What each kind of tuning takes, besides --rounds, --seed, --out and --json.
_TAKES = {
    "a player": {"experts", "family", "against", "levels", "steps"},
    "--potential": {"experts", "potential", "adversary", "kappa"},
    "--learner": {"learner", "eta", "rho", "on", "games", "players", "actions", "steps"},
}


@long_running
def tune(
    session: Session,
    experts: Annotated[int | None, options.count_option("How many experts. Default: 3.")] = None,
    rounds: Annotated[
        int | None, options.count_option("The horizon. Default: 60 for a player, else 1000.")
    ] = None,
    family: Annotated[str | None, typer.Option(help=_FAMILY_HELP)] = None,
    against: Annotated[str | None, typer.Option(help=_AGAINST_HELP)] = None,
    levels: Annotated[int | None, options.count_option(options.LEVELS_HELP)] = None,
    potential: Annotated[str | None, typer.Option(help=_POTENTIAL_HELP)] = None,
    adversary: Annotated[
        str | None, typer.Option(help="With --potential: for a lower bound.")
    ] = None,
    kappa: Annotated[float | None, typer.Option(help="With --potential: the first guess.")] = None,
    learner: Annotated[
        str | None, typer.Option(help="Tune this learner's eta and rho in self-play.")
    ] = None,
    eta: options.Eta = None,
    rho: options.Rho = None,
    on: Annotated[
        str | None,
        typer.Option(metavar="FAMILY|FILE", help="Its games, or a .npy batch. Default: uniform."),
    ] = None,
    games: Annotated[int | None, options.count_option("Half are tuned on. Default: 256.")] = None,
    players: sources.Players = None,
    actions: sources.Actions = None,
    steps: Annotated[int | None, options.count_option("Steps of Adam.")] = None,
    seed: Annotated[int, typer.Option(help="For the first weights, the search or the games.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP)] = None,
    as_json: options.Json = False,
) -> None:
    """Tune a player's worst case, a potential's diffusion factor, or a learner's rates."""
    every = set[str]().union(*_TAKES.values())
    given = {
        name: option for name, option in locals().items() if name in every and option is not None
    }
    kind = "--potential" if potential else "--learner" if learner else "a player"
    if refused := given.keys() - _TAKES[kind]:
        raise ValueError(f"--{min(refused)} does not apply to tuning {kind}")
    # A lower-bound potential has no player, and so is saved only on request.
    keeps = out or adversary is None
    output.check_file("--out", out or Path("tuned.npz") if keeps else None, (".npz",))

    runs: dict[str, Any] = {
        "a player": _tune_player,
        "--potential": _tune_kappa,
        "--learner": _tune_learner,
    }
    rounds = (60 if kind == "a player" else 1000) if rounds is None else rounds
    result, figures, table = session.run(runs[kind], rounds, seed, **given)
    file = out or next(output.free_names(Path(), "tuned", ".npz")) if keeps else None
    session.save(file, result)
    if as_json:
        session.print_json(figures | {"file": file and str(file)})
    else:
        output.print_tables(table)
        print(f"Saved as {file}.\n" if file else "", end="")


def _tune_player(
    rounds: int, seed: int, experts: int = 3, family: str | None = None, **others: Any
) -> tuple[Any, dict[str, Any], Any]:
    from jaxregret.experts.tunable import FAMILIES
    from jaxregret.report.value_tables import tuned_player_table

    listed = family is None or family.strip().lower() in FAMILIES
    start = family if family is None or listed else pieces.make_learners([family])[0]
    result = jr.tune(experts, rounds, start, seed=seed, **others)
    figures = {name: getattr(result, name) for name in ("before", "after", "exact", "levels")}
    figures["measure"] = "worst case" if result.exact else "a lower bound on the worst case"
    figures["parameters"] = _scalars(result.player)
    return (
        result,
        figures,
        tuned_player_table(result, figures["parameters"], experts, rounds, listed),
    )


def _tune_kappa(
    rounds: int,
    seed: int,
    potential: str,
    experts: int = 3,
    adversary: str | None = None,
    kappa: float = 1.0,
) -> tuple[Any, dict[str, Any], Any]:
    from jaxregret.report.value_tables import tight_factor_table

    result = jr.tune_kappa(
        pieces.find("potential", pieces.POTENTIALS, potential), experts,
        adversary=None if adversary is None else pieces.make_adversary(adversary),
        start=kappa, rounds=rounds, seed=seed,
    )  # fmt: skip
    figures = {"kappa": result.kappa, "upper": result.upper, "x": result.x.tolist(), "t": result.t}
    return result, figures, tight_factor_table(potential, result)


def _tune_learner(
    rounds: int, seed: int, learner: str, eta: Any = None, rho: float | None = None,
    on: str = "uniform", steps: int = 40, **family: Any,
) -> tuple[Any, dict[str, Any], Any]:  # fmt: skip
    from jaxregret.report.value_tables import tuned_learner_table

    start: Any = pieces.make_learners([learner], eta=eta, rho=rho)[0]
    from_file = bool(Path(on).suffix)
    source = sources.open_games(
        on, seed, from_file, None, **({} if from_file else {"games": 256}) | family
    )
    result = jr.tune_learner(start, source, rounds, steps=steps)
    figures: dict[str, Any] = {"parameters": _scalars(result.learner)}
    for name in "before", "after", "change":
        figures |= {
            name: getattr(result, name).mean,
            f"{name}_stderr": getattr(result, name).stderr,
        }
    title = f"{learner} on {sources.describe(on, source)}, {rounds:,} rounds"
    return result, figures, tuned_learner_table(title, result, figures["parameters"])


def _scalars(piece: Any) -> dict[str, Any]:
    """Its fields that are single numbers, and its parts'."""
    found: dict[str, Any] = {}
    for name, field in vars(piece).items():
        if isinstance(field, float):
            found[name] = float(field)
        elif isinstance(field, jr.Potential | jr.Predictor):
            found |= _scalars(field)
    return found
