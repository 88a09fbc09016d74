"""Write the simulated tables of the case studies: python simulate.py FOLDER. No value in them was observed."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit


def trial(rng: np.random.Generator) -> pd.DataFrame:
    """80 patients at four visits. By week 12 the therapy lowers the score by 5 points more than usual care does."""
    patient, visit = np.divmod(np.arange(80 * 4), 4)
    treated = patient % 2
    mean = 24 - np.array([0, 2, 3, 3.5])[visit] - treated * np.array([0, 2, 4, 5])[visit]
    score = mean + rng.normal(0, 4, 80)[patient] + rng.normal(0, 3, len(mean))
    arm = np.where(treated, "therapy", "usual care")
    return pd.DataFrame({"patient": patient + 1, "arm": arm, "week": 4 * visit, "score": score.round(1)})


def studies(rng: np.random.Generator) -> pd.DataFrame:
    """Log risk ratios of 16 trials, whose true values have the mean -0.4 and the sd 0.3."""
    se = rng.uniform(0.08, 0.35, 16)
    estimate = rng.normal(rng.normal(-0.4, 0.3, 16), se)
    names = [f"Trial {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    return pd.DataFrame({"study": names, "log_risk_ratio": estimate.round(3), "se": se.round(3)})


def admissions(rng: np.random.Generator) -> pd.DataFrame:
    """Four years of weekly counts that peak in week 8. A vaccine lowers them by a quarter in the last two."""
    year, week = np.divmod(np.arange(4 * 52), 52)
    mean = 30 * np.exp(0.6 * np.cos(2 * np.pi * (week + 1 - 8) / 52)) * np.where(year >= 2, 0.75, 1)
    count = rng.negative_binomial(20, 20 / (20 + mean))
    period = np.where(year >= 2, "after", "before")
    return pd.DataFrame({"year": 2019 + year, "week": week + 1, "period": period, "admissions": count})


def words(rng: np.random.Generator) -> pd.DataFrame:
    """30 subjects each judge 24 words, half of them primed. Priming multiplies the odds of a right answer by 2.2."""
    subject, word = np.divmod(np.arange(30 * 24), 24)
    primed = (subject + word) % 2
    eta = 0.4 + np.log(2.2) * primed + rng.normal(0, 0.7, 30)[subject] + rng.normal(0, 0.5, 24)[word]
    condition, correct = np.where(primed, "primed", "neutral"), rng.binomial(1, expit(eta))
    return pd.DataFrame({"subject": subject + 1, "word": word + 1, "condition": condition, "correct": correct})


if __name__ == "__main__":
    for seed, simulate in enumerate((trial, studies, admissions, words), 1):
        table = simulate(np.random.default_rng(seed))
        table.to_csv(Path(sys.argv[1], f"{simulate.__name__}_simulated.csv"), index=False, lineterminator="\n")
