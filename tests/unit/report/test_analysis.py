from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from priorline.figures.registry import FIGURES, Figure
from priorline.plan.report import Source
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.checks.check import Check, verdict
from priorline.report.analysis import analysis_page
from priorline.store.files import write_json

# The response, the likelihood and the left side of the linear predictor. Subscripts read as plain letters.
LIKELIHOODS = {
    "gaussian": ("y", "yi ∼ Normal(μi, sigma)", "μi"),
    "student": ("y | se(hours)", "yi ∼ StudentT(nu, μi, sei)", "μi"),
    "lognormal": ("time", "timei ∼ LogNormal(μi, sigma)", "μi"),
    "gamma": ("time", "timei ∼ Gamma(shape, shape / μi)", "log(μi)"),
    "weibull": ("time | cens(side)", "timei ∼ Weibull(shape, μi / Γ(1 + 1/shape))", "log(μi)"),
    "beta": ("share", "sharei ∼ Beta(μi phi, (1 − μi) phi)", "logit(μi)"),
    "poisson": ("count | weights(hours)", "counti ∼ Poisson(μi)", "log(μi)"),
    "negbinomial": ("count", "counti ∼ NegBinomial(μi, shape)", "log(μi)"),
    "zero_inflated_poisson": ("count", "counti ∼ 0 with probability zi, else Poisson(μi)", "log(μi)"),
    "zero_inflated_negbinomial": ("count", "counti ∼ 0 with probability zi, else NegBinomial(μi, shape)", "log(μi)"),
    "bernoulli": ("yes", "yesi ∼ Bernoulli(μi)", "logit(μi)"),
    "binomial": ("wins | trials(n)", "winsi ∼ Binomial(trialsi, μi)", "logit(μi)"),
    "cumulative": ("grade", "gradei ∼ Ordinal(thresholds, ηi, disc)", "ηi"),
}


@pytest.mark.parametrize("family", LIKELIHOODS)
def test_every_family_has_its_equations_priors_and_predictions(material, read, table, family):
    response, likelihood, left = LIKELIHOODS[family]
    made = material(f"{response} ~ x + (1 | g)", family, new=table[:2])
    texts = read(made)
    intercept = "" if family == "cumulative" else "b_Intercept + "
    assert texts("#model .math")[:3] == [
        likelihood,
        f"{left} = {intercept}b_x · xi + r_g[gi, Intercept]",
        "r_g[j, Intercept] ∼ Normal(0, sd_g__Intercept)",
    ]
    assert ", ".join(texts("#priors tbody th")).split(", ") == [parameter.name for parameter in made.model.parameters()]
    assert "60 observations in 5 levels of g" in texts("#paragraph")[0]
    assert texts("#predictions tbody tr")


def test_the_verdict_and_the_worst_finding_come_first(material, read):
    warned = Check("zeros", "warn", "zeros", 3, "Many zeros.", "", "many zeros")
    failed = Check("overdispersion", "fail", "ratio", 17, "Too varied.", "Set `family: negbinomial`.", "too varied")
    texts = read(material("count ~ x", "poisson", checks=[warned, failed]))
    assert texts("header .verdict.fail strong") == ["Fail: do not rely on these results."]
    assert texts("h2")[:6] == ["Answer", "Findings", "Data", "Model", "Estimates", "Effects"]
    assert texts("details[open] h2") == ["Answer", "Findings"]
    assert texts("#answer .mark") == ["do not quote"]
    assert "Do not quote them" in texts("#findings .finding")[0]
    assert texts("#findings .badge") == ["fail", "warn"]
    assert texts("#findings code") == ["family: negbinomial"]
    assert "too varied" in texts("#paragraph")[0]


def test_defaults_are_marked_and_the_centred_intercept_is_explained(material, read):
    texts = read(material("y ~ x", priors={"sigma": "cauchy(0, 3)"}))
    assert texts("#priors td:last-child") == ["default", "default", "your sigma"]
    assert "cauchy(0, 3), truncated below at 0" in texts("#priors td")
    assert texts("#model .math")[-1] == "Intercept = b_Intercept + Σc bc · mean(xc)"
    assert read(material("grade ~ x", "cumulative"))("#model .math")[-1].startswith("Intercept[k] = b_Intercept[k] − ")
    assert "centred" not in read(material("y ~ x", priors={"b_Intercept": "normal(0, 1)"}))("#model")[0]


def test_group_terms_offsets_and_censoring_are_spelt_out(material, read):
    texts = read(material("time | cens(side) ~ x + offset(log(hours)) + (x | g) + (x || site)", "weibull"))
    lines, paragraph = texts("#model .math"), texts("#paragraph")[0]
    assert lines[1].endswith("r_site[sitei, x] · xi + log(hours)i")
    assert lines[2] == (
        "(r_g[j, Intercept], r_g[j, x]) ∼ MultiNormal(0, S cor_g S), with S = diag(sd_g__Intercept, sd_g__x)"
    )
    assert lines[4] == "r_site[j, x] ∼ Normal(0, sd_site__x)"
    assert "by g, with correlated" in paragraph
    assert "by site, with uncorrelated" in paragraph
    assert "20 right-censored and 10 left-censored" in paragraph
    assert "There is no classical fit" in texts("#estimates p")[0]


def test_each_parameter_with_a_formula_has_its_equation(material, read):
    texts = read(material("bf(y ~ x + (1 | p | g), sigma ~ hours + (1 | p | g), nu = 4)", "student"))
    assert texts("#model .math") == [
        "yi ∼ StudentT(nu, μi, sigmai)",
        "μi = b_Intercept + b_x · xi + r_g[gi, Intercept]",
        "log(sigmai) = b_sigma_Intercept + b_sigma_hours · hoursi + r_g__sigma[gi, Intercept]",
        "(r_g[j, Intercept], r_g__sigma[j, Intercept]) ∼ MultiNormal(0, S cor_g S), "
        "with S = diag(sd_g__Intercept, sd_g__sigma_Intercept)",
        "Intercept = b_Intercept + Σc bc · mean(xc)",
        "Intercept_sigma = b_sigma_Intercept + Σc b_sigmac · mean(xc)",
    ]
    assert "fixed at 4." in texts("#model .note")[0]
    assert "sigma_Intercept by g" in texts("#estimates .columns th")
    assert texts("#answer td:nth-child(2)") == ["change in y", "ratio of sigma"]
    assert "predictor of sigma" in texts("#data td")
    paragraph = texts("#paragraph")[0]
    for words in ("Student-t regression", "on the log scale", "We fixed nu", "the intercept for sigma vary by g"):
        assert words in paragraph


def test_a_survival_status_marks_the_events(material, read, table):
    texts = read(material("Surv(time, died) ~ x", "weibull", frame=table.assign(died=np.resize([1, 1, 0], 60))))
    assert texts("#data td")[2:4] == ["event status", "0 (20), 1 (40)"]
    assert all(words in texts("#data li")[0] for words in ("40 observed", "20 right-censored", "marks the events"))


@pytest.mark.parametrize(
    ("left", "family", "equation", "paragraph"),
    [
        ("y | trunc(lb = -20)", "gaussian", "truncated", "truncated"),
        ("y | se(hours, sigma = TRUE)", "gaussian", "√(sigma² + se²)", "in quadrature"),
        ("count | rate(hours)", "poisson", "exposure", "exposure"),
        ("time | cens(2 * yes, time + 1)", "weibull", "between the two", "interval-censored"),
    ],
)
def test_response_terms_are_spelt_out(material, read, left, family, equation, paragraph):
    texts = read(material(f"{left} ~ x", family))
    assert equation in texts("#model .note")[0]
    assert paragraph in texts("#paragraph")[0]


def test_several_modes_are_mentioned(material, read):
    made = material("y ~ 1")
    assert "modes" not in read(made)("body")[0]
    sampling = made.manifest.sampling | {"modes": "70.00%, 30.00%"}
    texts = read(made, manifest=structs.replace(made.manifest, sampling=sampling))
    assert all("70.00%, 30.00%" in texts(place)[0] for place in ("#checks", "#paragraph"))


def test_the_classical_estimate_stands_beside_the_posterior(material, read, table):
    cells = read(material("y ~ x"))("#estimates tbody tr:nth-child(2) > *")
    assert cells[0] == "b_x"
    assert float(cells[3]) == pytest.approx(np.polyfit(table.x, table.y, 1)[0], abs=0.005)
    separated = table.assign(count=table["count"] * (table.site != "C"))
    assert "no finite estimate" in read(material("count ~ site", "poisson", frame=separated))("#estimates tr")[3]


def test_it_says_how_the_sampler_ran(material, read):
    made = material("y ~ 1")
    short = read(made)
    assert "whitened coordinates" in short("#checks")[0]
    assert "150 further iterations, of which we kept one in 3, for 100 draws" in short("#paragraph")[0]
    sampling = {"adaptation": "full", "reason": "there are two modes", "warmup": 1000, "thin": 1, "adapt_delta": 0.95}
    full = read(made, manifest=structs.replace(made.manifest, sampling=sampling))
    assert "since there are two modes" in full("#checks")[0]
    assert "without thinning" in full("#checks")[0]
    assert "whitened" not in full("body")[0]


def test_dropped_rows_are_named(material, read, table):
    table.loc[[4, 17], "x"] = np.nan
    made = material("y ~ x")
    first, second = made.record("audit.json")["dropped"]["x"]
    texts = read(made)
    assert texts("#data td")[:2] == ["2", f"{first}, {second}"]
    assert "58 observations, after excluding 2 with missing values" in texts("#paragraph")[0]


def test_many_coefficients_and_groups_make_a_short_page(material, read):
    rng, size = np.random.default_rng(1), 4000
    frame = pd.DataFrame({"y": rng.poisson(3, size), "x": rng.normal(size=size), "g": range(size)})
    frame["f"] = [f"level{k:02}" for k in rng.integers(0, 59, size)]
    texts = read(material("y ~ f + x + (1 | g)", "poisson", frame=frame))
    assert len(texts("#estimates .columns tbody tr")) == 10
    assert "4,000 levels" in texts("#estimates .columns .note")[0]
    assert len(texts("#model .math")[1]) < 100
    assert len(texts("#paragraph")[0]) < 1500
    assert "x, per unit" in texts("#answer tbody th")
    assert len(texts("tr")) < 500


def test_a_stan_program_is_shown_in_place_of_a_model(material, read, tmp_path):
    made, source = material("y ~ x"), "parameters { real<lower=0> tau; }"
    (tmp_path / "own.stan").write_text(source)
    subject = structs.replace(made.subject, source=None, program=tmp_path / "own.stan")
    texts = read(made, subject=subject, files={name: made.files[name] for name in ("summary.csv", "checks.json")})
    assert texts("h2")[:5] == ["Findings", "Program", "Estimates", "Checks", "Methods"]
    assert texts("#program pre") == [source]
    assert "predictive" not in texts("#paragraph")[0]
    assert str(tmp_path) not in texts("body")[0]


def test_a_failed_calibration_fails_the_report(material, read, tmp_path):
    made = material("y ~ x")
    check = Check("calibration", "fail", "p", 1e-6, "Ranks are not uniform.", "", "the posterior is miscalibrated")
    write_json(tmp_path / "calibration.json", {"check": check, "simulations": 200})
    write_json(tmp_path / "failed.json", verdict([check]))
    files = {"calibration.json": tmp_path / "calibration.json", "checks.json": tmp_path / "failed.json"}
    texts = read(made, files=made.files | files)
    assert texts("header .verdict.fail")
    assert texts("#findings .finding p")[:1] == texts("#calibration .finding") == ["fail Ranks are not uniform."]
    assert "miscalibrated" in texts("#paragraph")[0]


def test_a_new_figure_needs_no_edit_here(material, read, tmp_path, monkeypatch):
    made = material("y ~ x")
    monkeypatch.setitem(FIGURES, "novel", Figure(None, "Novel", "Something new."))
    (tmp_path / "novel.png").write_bytes(made.figures[0].read_bytes())
    assert read(made, figures=[tmp_path / "novel.png"])("#figures figcaption") == [
        "Novel. Something new. novel.png · for PDF and SVG: "
        "priorline run results/analyses/trial/figures/novel.{pdf,svg}"
    ]


@pytest.mark.parametrize(
    "place", [{"path": "/home/secret/plots.csv"}, {"url": "https://me:secret@example.org/p.csv", "sha256": "ab" * 32}]
)
def test_no_path_address_or_unused_column_gets_into_the_page(material, table, place):
    made = material("y ~ x", new=table)
    source = Source(Path("/home/secret/plots.csv"), Dataset(**place), "ab" * 32)
    own = {"stan": "/home/secret/own.stan", "stan_data": "/home/secret/own.json"}
    config = {"datasets": {"plots": place}, "analyses": {made.subject.name: own}}
    subject = structs.replace(made.subject, source=source, config=config)
    page = analysis_page(type(made)(subject, made.manifest, made.files, []))
    assert "path: data/plots.csv" in page
    assert "secret" not in page
    assert "Private Name" not in page


def test_shares_have_one_dirichlet_prior_between_them(material, read):
    priors = read(material("time | cens(side) ~ x", "cox"))("#priors tbody td")
    assert "together dirichlet(1, 1, 1, 1, 1)" in priors
