"""What figures and the report say alike."""

import re

from priorline.design.parameters import Parameter
from priorline.design.recipe import Predictor, Response

JOINTS = re.compile(r"(?<=\S[_:,/(\[])(?=[^\W\d_])")  # Where a long name may break.


def subject(response: Response, predictor: Predictor) -> tuple[str, str]:
    """The left side of a predictor's equation: its link, if that is written, and its symbol in the notation."""
    if predictor.is_mean and "η" in response.family.notation:
        return "", "η" + f"_{predictor.parameter}" * (predictor.parameter != "mu")
    link = "" if predictor.link_name == "identity" else predictor.link_name
    return link, "μ" if predictor.parameter == "mu" else predictor.parameter


def is_scaled_default(parameter: Parameter) -> bool:
    """Whether its prior is student_t(3, 0, s) for an s from the data, so that many can be stated as one."""
    prior = parameter.prior
    usual = prior.distribution == "student_t" and prior.arguments[:2] == (3, 0)
    return usual and parameter.key is None and parameter.role in ("coefficient", "sd")
