"""Writing a file without ever leaving half of it."""

import contextlib
import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft, with the same suffix, that takes the file's place if all goes well."""
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, and not replaced.
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f"{_draft_prefix(path)}{os.getpid()}{path.suffix}")
    try:
        if path.exists():
            draft.touch()
            shutil.copymode(path, draft)
        yield draft
        # Otherwise a power cut could leave the new name on an empty file.
        with draft.open("rb+") as file:
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those of this file that killed processes have left."""
    path = path.resolve()
    for draft in path.parent.glob(f"{_draft_prefix(path)}*"):
        draft.unlink(missing_ok=True)


def _draft_prefix(path: Path) -> str:
    return f".draft-{zlib.crc32(os.fsencode(path.name)):08x}-"
