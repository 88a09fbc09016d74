import yaml

from priorline.plan.loading import convert
from priorline.plan.paths import STEPS, WORKFLOW
from priorline.plan.project import Plan
from priorline.plan.resources import COSTS, LOCAL, resources
from priorline.plan.schema.config import Config


def asked(step, table, draws=1000, attempt=1, **wildcards):
    analysis = {"data": "d", "formula": "y ~ 1", "sampler": {"draws": draws}}
    plan = Plan(convert({"datasets": {"d": {"path": str(table)}}, "analyses": {"a": analysis}}, Config))
    return {key: of({"analysis": "a"} | wildcards, [], attempt) for key, of in resources(plan, step).items()}


def test_memory_and_time_grow_with_the_table_the_draws_the_simulations_and_the_attempts(tmp_path):
    small, large = tmp_path / "small.csv", tmp_path / "large.csv"
    small.write_bytes(b"0" * 10**5)
    large.write_bytes(b"0" * 10**7)
    usual = asked("sample", small)
    for more in (asked("sample", large), asked("sample", small, draws=50_000), asked("sample", small, attempt=2)):
        assert all(more[key] > usual[key] for key in ("mem_mb", "runtime"))
    short, long = (asked("simulate_batch", small, first="1", last=last)["runtime"] for last in ("10", "100"))
    assert long > 5 * short


def test_every_step_that_is_named_exists():
    assert {*COSTS, *LOCAL} <= {path.stem for path in STEPS.glob("*/*.py")}


def test_the_slurm_profile_recovers_from_faults_as_the_default_does():
    default, slurm = (
        yaml.safe_load((WORKFLOW / f"profiles/{n}/config.yaml").read_text()) for n in ("default", "slurm")
    )
    assert all(slurm[key] == default[key] for key in ("keep-going", "rerun-incomplete", "nolock"))
