"""Compiled programs kept between commands. The library alone never turns this on."""

import contextlib
import os
from pathlib import Path


def use_compilation_cache() -> None:
    """Cache under the user's cache folder, unless JAX's own variables say otherwise."""
    import jax

    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    # Without a writable home, commands still work and only compile each time.
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jaxregret"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
