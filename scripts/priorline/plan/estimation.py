"""The settings of the rules for effects and predictions."""

from priorline.plan.project import Plan


def effect_settings(plan: Plan, name: str) -> dict[str, object]:
    analysis = plan.analysis(name)
    return {"asked": analysis.effects, "interval": analysis.interval, "seed": plan.seed(name)}


def has_questions(plan: Plan, name: str) -> bool:
    asked = plan.analysis(name).effects
    return bool(asked.statements or asked.rope)


def predicted_dataset(plan: Plan, name: str) -> str:
    """Without `predict`, asking for predictions.csv by name gives those for the fitted dataset."""
    analysis = plan.analysis(name)
    return analysis.predict or analysis.data or ""


def prediction_settings(plan: Plan, name: str) -> dict[str, object]:
    source = plan.source(predicted_dataset(plan, name))
    analysis = plan.analysis(name)
    return {**source, "asked": analysis.predict, "interval": analysis.interval, "seed": plan.seed(name)}
