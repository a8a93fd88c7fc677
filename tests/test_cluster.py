import json
import subprocess
import sys

import numpy as np
import pytest
from processes import finish, loopback_address, start, wait_for

import jaxregret as jr

SELFPLAY = "selfplay uniform --games 300 --eta 8 --json"
TWO_DEVICES = "--xla_force_host_platform_device_count=2"
# It prints a digest of each driver's result, and how many devices were given work.
DRIVERS = """
import sys, jax, numpy as np, jaxregret as jr
from jaxregret.core import devices, run
from jaxregret.core.fingerprint import fingerprint

if sys.argv[1:]:
    jr.join_cluster(sys.argv[1], 2, int(sys.argv[2]))
used, slabs, run_slab = set(), [], run.Run._run_slab
def watched(self, advance, slab):
    slabs.append(slab)
    used.add(jax.numpy.zeros(1).device)
    run_slab(self, advance, slab)
run.Run._run_slab = watched

played = jr.selfplay(jr.Family("uniform", 500), jr.Hedge(8.0), 3000).regret
share = len(slabs) / (max(slabs) + 1)
found = jr.search(jr.Hedge(2.0), actions=2, rounds=4, starts=128, steps=2)
results = [
    played,
    jr.selfplay(jr.Family("uniform", 3), jr.Hedge(8.0), 30).regret,
    jr.rollout(jr.Hedge(), jr.CombAdversary(), 4, 30, precision=0.01).samples,
    jr.value(4, 40, player=jr.Hedge()).value,
    found.finds[0].game.payoffs,
    jr.tune_learner(jr.Hedge(0.1), jr.Family("uniform", 256), 4, steps=2).scores,
]
print("RESULT", len(used), share, *map(fingerprint, results))
"""


def pair(line, folder, second=None, **environment):
    place = f"--coordinator {loopback_address()} --processes 2 --process-id"
    lines = line, second or line
    return [start(f"{lines[rank]} {place} {rank}", folder, **environment) for rank in (0, 1)]


def regret(rounds):
    return jr.selfplay(jr.Family("uniform", 300), jr.Echo(8.0), rounds).regret[:, -1]


def test_every_batched_driver_shares_out_its_work_and_changes_no_bit(monkeypatch):
    def script(*arguments):
        command = [sys.executable, "-c", DRIVERS, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    alone, address = script(), loopback_address()
    monkeypatch.setenv("XLA_FLAGS", TWO_DEVICES, prepend=" ")
    processes = alone, script(address, "0"), script(address, "1")
    (used, share, *expected), *others = (
        finish(one).split("RESULT")[1].split() for one in processes
    )
    assert (int(used), float(share), len(expected)) == (1, 1, 6)
    for used, share, *digests in others:
        assert (int(used), digests) == (2, expected)
        assert float(share) < 0.6


def test_one_process_writes_the_output(tmp_path):
    folders, address = [tmp_path / "0", tmp_path / "1"], loopback_address()
    processes = []
    for rank, folder in enumerate(folders):
        folder.mkdir()
        # As mpirun would set them.
        world = {"SIZE": "2", "RANK": str(rank), "LOCAL_RANK": str(rank)}
        launcher = {f"OMPI_COMM_WORLD_{name}": value for name, value in world.items()}
        line = f"{SELFPLAY} --rounds 500 --out run.npz --coordinator {address}"
        processes.append(start(line, folder, **launcher))
    first, second = map(finish, processes)
    np.testing.assert_array_equal(json.loads(first)["regret"], regret(500))
    assert (second, list(folders[1].iterdir())) == ("", [])
    assert jr.load_result(folders[0] / "run.npz").about["device"]["processes"] == 2


@pytest.mark.parametrize("victim", [0, 1])
def test_a_lost_process_ends_the_job_and_one_process_resumes_it(victim, tmp_path):
    line = f"{SELFPLAY} --rounds 1e5 --checkpoint progress.npz"
    processes = pair(line, tmp_path)
    wait_for(tmp_path / "progress.npz", *processes)
    processes[victim].kill()
    finish(processes[victim], -9)
    # If the coordinator dies, JAX itself may end the others first.
    error = finish(processes[1 - victim], 3 if victim else None)
    assert "was lost" in error or not victim
    resumers = [start(line, tmp_path)] if victim else pair(line, tmp_path)
    resumed = json.loads("".join(map(finish, resumers)))
    assert 0 < resumed["resumed"] < 300 * 10**5
    np.testing.assert_array_equal(resumed["regret"], regret(10**5))


@pytest.mark.parametrize(
    ("more", "cause"), [("--seed 1", "the processes differ"), ("--checkpoint c", "or to none")]
)
def test_processes_with_other_settings_are_refused(more, cause, tmp_path):
    first, second = pair(SELFPLAY, tmp_path, f"{SELFPLAY} {more}")
    assert cause in finish(first, 2)
    finish(second, None)


def test_slurm_supplies_the_address(tmp_path):
    port = loopback_address().split(":")[1]
    job = {"JOB_ID": "1", "STEP_NODELIST": "127.0.0.1", "NTASKS": "2", "STEP_NUM_TASKS": "2"}
    processes = [
        start(
            "value --rounds 60 --json --cluster",
            tmp_path,
            JAX_COORDINATOR_PORT=port,
            JAX_COORDINATOR_BIND_ADDRESS=f"127.0.0.1:{port}",
            **{
                f"SLURM_{key}": text
                for key, text in (job | {"PROCID": rank, "LOCALID": rank}).items()
            },
        )
        for rank in "01"
    ]
    first, second = map(finish, processes)
    assert (json.loads(first)["value"], second) == (pytest.approx(8.2746, abs=1e-4), "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "neither srun nor mpirun"),
        (("127.0.0.1:1", 2), "give both"),
        ((None, 2, 0), "coordinator's address"),
        (("127.0.0.1", 2, 0), "HOST:PORT"),
        (("127.0.0.1:1", 2, 2), "at most 1"),
    ],
)
def test_bad_placements(arguments, cause, monkeypatch):
    for name in "SLURM_PROCID", "OMPI_COMM_WORLD_RANK":
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ValueError, match=cause):
        jr.join_cluster(*arguments)
