import numpy as np
import pandas as pd

from priorline.posterior.checks.check import Check
from priorline.posterior.effects.record import COLUMNS
from priorline.report.answers import headline_effects, main_figures
from priorline.report.pages import breakable
from priorline.store.files import write_csv


def effect(kind, term="", change="", **more):
    return dict.fromkeys(COLUMNS, "") | {"kind": kind, "term": term, "change": change} | more


def chosen(*effects):
    return [(row["kind"], row["change"]) for row in headline_effects(list(effects)).rows]


def test_a_curve_is_told_by_its_shape_and_a_logarithm_by_doubling():
    slope = effect("marginal_effect", "x", "per unit")
    assert chosen(slope, effect("swing", "x"), effect("peak", "x")) == [("swing", ""), ("peak", "")]
    assert chosen(slope, effect("contrast", "x", "per doubling")) == [("contrast", "per doubling")]


def test_a_meta_analysis_leads_with_the_pooled_effect():
    kinds = ["pooled", "heterogeneity", "variance_share", "prediction_interval"]
    assert [kind for kind, _ in chosen(effect("variance_share", "residual"), *map(effect, kinds[::-1]))] == kinds
    assert chosen(effect("average"), effect("variance_share", "g")) == [("average", "")]
    assert main_figures(["intervals", "forest", "questions"], []) == ["questions", "forest"]


def test_the_risk_difference_stands_beside_the_odds_ratio(material, read):
    measures = read(material("yes ~ site", "bernoulli"))("#answer td:nth-child(2)")
    assert [text.partition(":")[0] for text in measures] == ["odds ratio", "risk difference"] * 2


def test_questions_come_first_as_sentences(material, read):
    made, ends = material("y ~ x"), {"median": 0.62, "lower": 0.41, "upper": 0.93}
    ratio = effect("quantity", "risk ratio", expression="average(x = 1) / average(x = 0)", unit="ratio", **ends)
    rows = [ratio | {"p_increase": 0.02}, effect("statement", "<b>helps", expression="b_x < 0", probability=0.98)]
    rows.append(effect("statement", "none", expression="b_x == 0", bf01=0.25))
    write_csv(made.files["effects.csv"], pd.DataFrame(rows))
    texts = read(made)
    assert texts(".answer p:first-child") == [
        "risk ratio is 0.62 (90% interval 0.41 to 0.93). The probability that it is below 1 is 0.98.",
        "<b>helps holds with probability 0.98.",
        "none: the Bayes factor is 0.25 for equality, or 4.0 against it.",
    ]
    assert "halved and doubled" in texts("#guidelines")[0]
    assert "We defined risk ratio as average(x = 1) / average(x = 0)" in texts("#paragraph")[0]


def test_only_the_numbers_that_a_finding_concerns_are_marked(material, read):
    separated = Check("separation", "warn", "", 1, "No counts.", brief="b_siteC is separated", parameters=("b_siteC",))
    shaped = Check("prior_sensitivity", "warn", "", 1, "Priors.", brief="priors", parameters=("b_Intercept",))
    texts = read(material("count ~ x + site", "poisson", checks=[separated, shaped]))
    assert texts("#answer tbody th") == ["x, per unit", "site: B vs A", "site: C vs A do not quote"]
    assert texts("#estimates th:has(.mark)") == ["b_Intercept leans on the prior", "b_siteC do not quote"]
    first, second = texts("#findings .finding")
    assert "marked, on site" in first
    assert "None of the answers" in second


def test_the_methods_name_everything_and_sum_the_defaults_up(material, read):
    names = ("b_x", "b_siteB", "b_siteC")
    shaped = Check("prior_sensitivity", "warn", "", 1, "", "", "the priors shape b_x, b_siteB and 1 more", "", names)
    (paragraph,) = read(material("y ~ x + site", priors={"b_x": "normal(0, 2)"}, checks=[shaped]))("#paragraph")
    assert "the priors shape b_x, b_siteB and b_siteC." in paragraph
    assert "normal(0, 2) for b_x." in paragraph
    assert "(student_t for intercepts, coefficients and sigma)" in paragraph
    assert "averaging the expected response" in paragraph


def test_a_variance_is_not_called_a_standard_error(material, read, table):
    texts = read(material("y | se(sqrt(vi)) ~ x", frame=table.assign(vi=np.square(table.hours))))
    assert "in the standard error, sqrt(vi)" in texts("#data td")
    assert len(set(headings := texts("#estimates thead th"))) == len(headings)


def test_names_break_at_their_joints_and_stay_text():
    assert breakable("cor_g__x <a_b> 1,000") == "cor_<wbr>g__<wbr>x &lt;a_<wbr>b&gt; 1,000"


def test_the_slope_of_a_date_is_per_day(material, read, table):
    dated = table.assign(day=pd.date_range("2024-01-01", periods=len(table)))
    assert read(material("y ~ day", frame=dated))("#answer tbody th") == ["day, per day"]
