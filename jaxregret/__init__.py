"""No-regret learning in JAX: thousands of self-play games and adversary rollouts at once."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from jaxregret.api import *  # noqa: F403
else:
    # Lazy, so that `jaxregret --help` does not wait for JAX.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("jaxregret.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'jaxregret' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*importlib.import_module("jaxregret.api").__all__, "__version__"]
