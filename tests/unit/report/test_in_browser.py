import numpy as np
import pytest

from priorline.posterior.checks.check import Check
from priorline.report.analysis import analysis_page

LEVELS = ["<script>document.title = 'ran'</script>", "=SUM(A1)", '"><img src=x.png>', "long" * 30]
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture
def page(material, table, tmp_path):
    frame = table.assign(site=np.resize(LEVELS, 60), **{"<b>g": np.resize(LEVELS, 60)[::-1].repeat(3)[:60]})
    finding = Check("separation", "warn", "", 1, LEVELS[0], f"Set `b_site{LEVELS[0]}: normal(0, 1)`.", LEVELS[0])
    made = material("y ~ x + site + (1 | `<b>g`)", frame=frame, checks=[finding], new=frame[:4])
    (tmp_path / "report.html").write_text(analysis_page(made), encoding="utf-8")
    return tmp_path / "report.html"


def test_it_asks_for_nothing_and_levels_stay_text(browser, page):
    browser.open(page)
    assert browser.requests() == [page.as_uri()]
    assert browser.evaluate("[document.title, document.scripts.length]") == ["trial · priorline", 0]
    assert browser.evaluate("[...document.images].map(image => image.naturalWidth)") == [1050]
    browser.evaluate("[...document.querySelectorAll('details')].map(part => part.open = true)")
    for section in ("data", "model", "estimates", "effects", "predictions"):
        text = browser.evaluate(f"document.getElementById('{section}').innerText")
        assert LEVELS[0] in text
        assert "=SUM(A1)" in text
        assert "'=SUM" not in text
    assert browser.evaluate("[...document.links].every(link => !link.hash || document.querySelector(link.hash))")


def test_it_fits_a_phone_and_a_sheet_of_paper(browser, page):
    for width, media in ((320, "screen"), (390, "screen"), (1200, "screen"), (670, "print")):
        browser.open(page, width, media)
        browser.evaluate("[...document.querySelectorAll('details')].map(part => part.open = true)")
        assert browser.evaluate(OVERFLOW) == 0, (width, media)


def test_folded_sections_open_for_a_link_and_for_print(browser, page):
    shown = "document.querySelector('#paragraph').checkVisibility()"
    browser.open(page)
    assert not browser.evaluate(shown)
    browser.evaluate("location.hash = 'methods'")
    assert browser.evaluate(shown)
    browser.open(page, media="print")
    assert browser.evaluate(shown)
