"""Open a game file by its suffix."""

import os
import tokenize
from pathlib import Path
from typing import Any

import numpy as np

from jaxregret.games.normal_form import NormalForm
from jaxregret.io.nfg import read_nfg


def load(
    path: str | os.PathLike[str],
    *,
    batch: bool = False,
    payoff_range: tuple[float, float] | None = None,
) -> NormalForm:
    """Read a game from a Gambit `.nfg` file, or from a `.npy` array [N, m1, ..., mN].

    With `batch`, the `.npy` array holds many games, [B, N, m1, ..., mN]. A file that cannot be read
    raises a ValueError that names it.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (".nfg", ".npy"):
        raise ValueError(f"{path}: a game file must be a Gambit .nfg file or a .npy array")
    if batch and suffix != ".npy":
        raise ValueError(f"{path}: only a .npy file can hold a batch of games")
    try:
        payoffs, names = read_nfg(path) if suffix == ".nfg" else (_read_npy(path), [])
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from None
    try:
        return NormalForm(payoffs, payoff_range, batch, tuple(names))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_npy(path: Path) -> Any:
    try:
        # Mapped, so that its size is checked before it is read. This never unpickles.
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise ValueError(f"{path}: not a whole .npy array of numbers ({error})") from None
