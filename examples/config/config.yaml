# yaml-language-server: $schema=../../config/schema.json
# Six case studies that each end in a paper's result. docs/examples.md tells their stories and credits their data.
strict: true

datasets:
  trial_simulated:
    path: data/trial_simulated.csv
    factors: [week]
    levels: {arm: [usual care, therapy]}
  veteran:
    path: data/veteran.csv
  studies_simulated:
    path: data/studies_simulated.csv
  admissions_simulated:
    path: data/admissions_simulated.csv
    levels: {period: [before, after]}
  puromycin:
    path: data/puromycin.csv
    levels: {state: [untreated, treated]}
  words_simulated:
    path: data/words_simulated.csv

analyses:
  # How much further do symptoms fall under a therapy? A difference in differences.
  trial:
    data: trial_simulated
    formula: score ~ arm * week + (1 | patient)
    effects:
      questions:
        extra change by week 12: >-
          (average(arm = "therapy", week = "12") - average(arm = "therapy", week = "0"))
          - (average(arm = "usual care", week = "12") - average(arm = "usual care", week = "0"))
        over 3 points better at week 12: >-
          average(arm = "therapy", week = "12") - average(arm = "usual care", week = "12") < -3

  # Does a new chemotherapy lengthen life? Some patients were still alive when the trial ended.
  # Under `family: cox` the checks find that karno's hazards are not proportional, so this models the times.
  survival:
    data: veteran
    formula: Surv(time, died) ~ treatment + karno + celltype
    family: lognormal
    effects:
      questions:
        gain in survival to 6 months: survival(183, treatment = "test") - survival(183, treatment = "standard")

  # What do 16 trials say together, and what would a new one find?
  meta_analysis:
    data: studies_simulated
    formula: log_risk_ratio | se(se) ~ 1 + (1 | study)
    effects:
      questions:
        pooled risk ratio: exp(b_Intercept)

  # When do admissions peak, and did they fall after a vaccine came in?
  seasonal_count:
    data: admissions_simulated
    formula: admissions ~ period + sin(2 * pi * week / 52) + cos(2 * pi * week / 52)
    family: negbinomial
    effects:
      questions:
        yearly fall in admissions: 52 * (average(period = "before") - average(period = "after"))
    figures:
      curves: ["week:period"]

  # Does puromycin raise an enzyme's top speed, Vm? A Michaelis–Menten curve.
  dose_response:
    data: puromycin
    formula: bf(rate ~ Vm * conc / (K + conc), Vm ~ state, K ~ 1, nl = TRUE)
    priors:
      b_Vm: normal(0, 200)
      b_K: exponential(1)
    effects:
      questions:
        gain in top speed: b_Vm_statetreated
        concentration at half speed: b_K_Intercept

  # Does priming help? Subjects and words are both samples, and each subject sees each word.
  crossed_experiment:
    data: words_simulated
    formula: correct ~ condition + (1 | subject) + (1 | word)
    family: bernoulli
