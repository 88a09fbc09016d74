"""Kill runs at 20 seeded moments, damage the toolchain, and compare each end with an undisturbed run.

    python benchmarks/faults.py

It installs and compiles into a cache of its own, under an awkward path and not as root. It needs the network.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from interruption import NOT_ROOT, finish, hashes, kill, start, stored, wait_until  # noqa: E402
from priorline.plan.toolchain import chosen_toolchain  # noqa: E402
from priorline.store.locks import exclusive  # noqa: E402

CONFIG = "datasets: {d: {path: attitude.csv}}\nanalyses: {a: {data: d, formula: rating ~ complaints}}\n"
SUMMARY, REPORT = "results/analyses/a/summary.csv", "results/analyses/a/report.html"
KILLS = {"compiling": 5, "provisioning": 5, "sampling": 5, "archiving": 4, "archiving the report": 1}


class Trials:
    def __init__(self, folder: Path) -> None:
        self.folder, self.random, self.moments = folder, random.Random(1), 0
        self.scratch, self.prefix = folder / "scratch", folder / "Zoë's cache (1) [é]" / chosen_toolchain().prefix.name
        self.env = {"PRIORLINE_CACHE": str(self.prefix.parent), "TMPDIR": str(self.scratch)}
        self.scratch.mkdir()
        reference, self.expected = self.project(), {}
        for target in (SUMMARY, REPORT):
            finish(start(reference, target))  # With the user's own cache.
            self.expected[target] = hashes(reference / "results")

    def project(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="my project (é) ", dir=self.folder))
        (folder / "config").mkdir()
        (folder / "config/config.yaml").write_text(CONFIG)
        shutil.copy(ROOT / "data/attitude.csv", folder)
        return folder

    def start(self, project: Path, target: str = SUMMARY) -> subprocess.Popen[str]:
        return start(project, target, env=self.env, through=NOT_ROOT)

    def interrupt(
        self, phase: str, project: Path, begun: Callable[[], bool], span: float, target: str = SUMMARY
    ) -> None:
        """Kill a run within `span` seconds of the phase's start, its group and its parent by turns."""
        self.moments += 1
        delay, group = self.random.uniform(0, span), bool(self.moments % 2)
        run = self.start(project, target)
        wait_until(run, begun, pause=min(span / 10, 0.05))
        time.sleep(delay)
        kill(run, group)
        print(f"{self.moments:2} {phase}, after {delay:.3f} s: killed the {'group' if group else 'parent'}", flush=True)

    def recover(self, *projects: Path, target: str = SUMMARY) -> str:
        """Run the projects at once, to the end."""
        before = [stored(project) for project in projects]
        said = "".join(map(finish, [self.start(project, target) for project in projects]))
        for project, old in zip(projects, before, strict=True):
            assert hashes(project / "results") == self.expected[target], project
            assert old.items() <= stored(project).items(), project
        print(f"   {len(projects)} finished with the bytes of the undisturbed run", flush=True)
        return said


def says(log: Path, words: str) -> Callable[[], bool]:
    """Whether the next run has logged these words."""
    log.unlink(missing_ok=True)

    def reached() -> bool:
        try:
            return words in log.read_text()
        except FileNotFoundError:
            return False

    return reached


def cold_cache(trials: Trials) -> None:
    """Ten kills on one cache, which two projects then share while it has neither a toolchain nor a program."""
    project, programs = trials.project(), trials.prefix / "programs"
    log = project / "results/logs/_programs/model.log"
    for _ in range(KILLS["compiling"]):
        trials.interrupt("compiling", project, says(log, "compiling"), 6)
    for path in set(trials.prefix.iterdir()) - {programs}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for _ in range(KILLS["provisioning"]):
        with exclusive(trials.prefix):  # An orphan may finish the install, and leave the next run none to be killed in.
            (trials.prefix / "installed").unlink(missing_ok=True)
        trials.interrupt("provisioning", project, says(log, "installing"), 8)
    for lock in programs.glob("*.lock"):  # The executable and main.o, as if damaged.
        lock.with_suffix("").write_bytes(b"damaged")
        lock.with_suffix("").with_suffix(".sha256").write_text("0" * 64)
    trials.recover(project, trials.project())


def warm_cache(trials: Trials) -> None:
    for _ in range(KILLS["sampling"]):
        project, old = trials.project(), set(trials.scratch.glob("*/*/data.json"))
        trials.interrupt(
            "sampling", project, lambda old=old: bool(set(trials.scratch.glob("*/*/data.json")) - old), 0.1
        )
        trials.recover(project)
    for phase, sign, target in [
        ("archiving", "results/versions/_staging", SUMMARY),
        ("archiving the report", REPORT, REPORT),
    ]:
        for _ in range(KILLS[phase]):
            project = trials.project()
            trials.interrupt(phase, project, (project / sign).exists, 0.005, target)
            trials.recover(project, target=target)


def damaged_toolchain(trials: Trials) -> None:
    next(trials.prefix.glob("lib/libtbb.*")).resolve().write_bytes(b"damaged")
    print("   damaged a library of the toolchain")
    assert "the toolchain is installed again" in trials.recover(trials.project())


def main(folder: Path) -> None:
    trials = Trials(folder)
    cold_cache(trials)
    warm_cache(trials)
    damaged_toolchain(trials)
    left = [*trials.scratch.glob("priorline*"), *trials.prefix.glob("programs/.*"), *folder.glob("*/*-downloads")]
    assert not left, left
    print("No temporary file is left.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
