"""The settings of the rules for effects and predictions."""

from priorline.plan.project import Plan


def asked_datasets(plan: Plan, name: str) -> list[str]:
    """The fitted one, whose other columns a question may read, and then those that `.over` names."""
    analysis = plan.analysis(name)
    asked = analysis.effects
    return [analysis.data or "", *asked.datasets()] if asked.questions or asked.statements else []


def question_inputs(plan: Plan, name: str) -> list[str]:
    return [file for dataset in dict.fromkeys(asked_datasets(plan, name)) for file in plan.table_input(dataset)]


def question_settings(plan: Plan, name: str) -> dict[str, object]:
    sources = {dataset: plan.source(dataset) for dataset in asked_datasets(plan, name)}
    return {"asked": plan.analysis(name).effects, "sources": list(sources.items())}


def effect_settings(plan: Plan, name: str) -> dict[str, object]:
    analysis = plan.analysis(name)
    order = list(analysis.effects.questions)  # A step's settings arrive with their keys sorted.
    return question_settings(plan, name) | {"order": order, "interval": analysis.interval, "seed": plan.seed(name)}


def has_questions(plan: Plan, name: str) -> bool:
    asked = plan.analysis(name).effects
    return bool(asked.questions or asked.statements or asked.rope)


def predicted_dataset(plan: Plan, name: str) -> str:
    """Without `predict`, asking for predictions.csv by name gives those for the fitted dataset."""
    analysis = plan.analysis(name)
    return analysis.predict or analysis.data or ""


def prediction_settings(plan: Plan, name: str) -> dict[str, object]:
    source = plan.source(predicted_dataset(plan, name))
    analysis = plan.analysis(name)
    return {**source, "asked": analysis.predict, "interval": analysis.interval, "seed": plan.seed(name)}
