import pytest

from priorline.cli.fitting import parse_questions


@pytest.mark.parametrize("text", ["average(x = 1) - average()", "b_x == 0", "b_x = 0", "b_x:z >= 1", "b_a:b - b_c"])
def test_a_question_is_named_or_is_its_own_name(text):
    assert parse_questions([text, f"the gain = {text}", f"why: {text}"]) == dict.fromkeys(
        [text, "the gain", "why"], text
    )
