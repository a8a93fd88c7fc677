"""Results as tables for a terminal. Cells are plain text, never markup."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from jaxregret.core.statistics import Estimate
from jaxregret.core.verdicts import Verdict
from jaxregret.experts.rollout import RolloutResult
from jaxregret.games.selfplay import SelfPlayResult
from jaxregret.report.text import CLAIM_COLUMNS, claim_cells, number, printable, with_margin
from jaxregret.studies.claims import Claim

_SHOWN_ACTIONS = 6
_STYLES = {Verdict.HOLDS: "green", Verdict.VIOLATED: "bold red"}


def _page(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[str | Text]], notes: Iterable[str]
) -> Group:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, column in enumerate(columns):
        table.add_column(Text(column), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(cell) for cell in row))
    return Group(Text(printable(title), "bold"), table, *map(Text, notes))


def game_table(title: str, run: SelfPlayResult, names: Sequence[str]) -> Group:
    """One game: each player's regret and strategies."""
    columns = {"player": list(names), "regret": list(map(number, run.regret[-1]))}
    if run.swap_regret is not None:
        columns["swap regret"] = list(map(number, run.swap_regret[-1]))
    columns["last strategy"] = list(map(_strategy, run.last_strategies))
    columns["average strategy"] = list(map(_strategy, run.average_strategies))
    gap = f"Coarse correlated equilibrium gap: {number(float(run.cce_gap))}"
    return _page(title, list(columns), zip(*columns.values(), strict=True), [gap])


def growth_table(run: SelfPlayResult, names: Sequence[str]) -> Group:
    """Regret at each power of ten and at the horizon, which shows whether it has levelled off."""
    worst = run.regret.max(0) if run.regret.ndim == 3 else run.regret
    rows = [
        (f"{played:,}", *map(number, regrets))
        for played, regrets in zip(run.rounds, worst, strict=True)
        if str(played).rstrip("0") == "1" or played == run.rounds[-1]
    ]
    title = "Worst regret over the games, by round" if run.regret.ndim == 3 else "Regret by round"
    return _page(title, ("round", *names), rows, [])


def _strategy(weights: NDArray[Any]) -> str:
    if len(weights) <= _SHOWN_ACTIONS:
        return " ".join(f"{weight:.3f}" for weight in weights)
    heaviest = np.argsort(-weights, kind="stable")[: _SHOWN_ACTIONS // 2]
    return " ".join(f"#{action + 1}:{weights[action]:.3f}" for action in heaviest) + " ..."


def batch_table(title: str, run: SelfPlayResult, names: Sequence[str]) -> Group:
    """Many games: how each final figure is spread over them."""
    figures = {"regret": run.regret, "swap regret": run.swap_regret}
    rows = [
        _spread(f"{figure}, {name}", values[:, -1, player])
        for figure, values in figures.items()
        if values is not None
        for player, name in enumerate(names)
    ]
    rows.append(_spread("CCE gap", run.cce_gap))
    return _page(title, ("", "mean ± s.e.", "median", "95%", "worst"), rows, [])


def _spread(label: str, values: NDArray[np.float64]) -> tuple[str, ...]:
    mean = with_margin(float(values.mean()), Estimate(values).stderr if len(values) > 1 else 0.0)
    return label, mean, *map(number, np.quantile(values, (0.5, 0.95, 1)))


def rollout_table(title: str, run: RolloutResult) -> Group:
    """The estimate, and the spread of the rollouts behind it."""
    low, high = run.interval()
    median, worst = np.quantile(run.regret[:, -1], (0.5, 1))
    rows = [
        ("expected regret ± s.e.", with_margin(run.mean, run.stderr)),
        ("95% interval", f"{low:.7g} to {high:.7g}"),
        ("median rollout", number(median)),
        ("worst rollout", number(worst)),
    ]
    note = (
        "The mean uses a control variate. Against this adversary it is the same for every player."
    )
    return _page(title, ("", "regret"), rows, [note] if run.control_variate else [])


def claims_table(claims: Sequence[Claim]) -> Group:
    """Each claim's measurement, bound and verdict."""
    rows: list[Sequence[str | Text]] = [
        (*claim_cells(claim)[:-1], Text(claim.verdict, _STYLES.get(claim.verdict, "yellow")))
        for claim in claims
    ]
    note = "vacuous: no run could have broken the bound. observed: no theorem applies."
    return _page("The papers' claims", CLAIM_COLUMNS, rows, [note])
