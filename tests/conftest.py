import os

import hypothesis
import jax
import pytest
from oracles import DATA

from jaxregret.cli.main import main

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# Most of the tests' time goes to compiling. The engine asks for this level anyway.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1 " + os.environ.get("XLA_FLAGS", "")

# Globally, so that the engine's threads see it too.
jax.config.update("jax_numpy_rank_promotion", "raise")


@pytest.fixture
def float64():
    """For pure pieces. Drivers need no such help, and are tested without it."""
    with jax.enable_x64(True), jax.numpy_dtype_promotion("strict"):
        yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """The command line, in this process. GAME stands for a small file."""
    monkeypatch.chdir(tmp_path)
    # Otherwise the command would turn JAX's cache on for the tests that follow.
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "")

    def run(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(
                [
                    str(DATA / "two_by_three.nfg") if word == "GAME" else word
                    for word in line.split()
                ]
            )
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return run
