# yaml-language-server: $schema=schema.json
# What priorline fits and draws. Every section is optional. After an edit, only what it affects runs again.
# Results go to results/analyses/NAME/, results/comparisons/NAME/ and results/lessons/NAME/.

seed: 1 # Each analysis and lesson derives its own seed from this and its name.
interval: 0.95 # The mass of the equal-tailed intervals. An analysis may set its own.
sampler: {chains: 4, draws: 1000}

# Tables, and what is done to them: first rename, then filter, then factors and levels. Sources: data/README.md.
datasets:
  attitude:
    path: data/attitude.csv
  salamanders_simulated: # Invented counts. config/survey.yaml fits the same models to the real survey.
    path: data/salamanders_simulated.csv
    rename: {sites: site}
    filter: species == "BS" # Blue-spotted salamanders.
    factors: [year] # Two categories, and not a trend.
  sleepstudy:
    path: data/sleepstudy.csv

# An R formula, a family (gaussian unless given) and priors as in Stan. A prior that is left out gets a default.
analyses:
  # A straight line: do departments that handle complaints well get better ratings?
  attitude:
    data: attitude
    formula: rating ~ 1 + complaints
    priors:
      b_Intercept: normal(0, 10) # The rating at complaints = 0. `Intercept` would be the rating at their mean.
      b: normal(0, 10) # Every slope.
      sigma: cauchy(0, 3) # Half-Cauchy, since sigma is positive.

  # Simulated larvae for each unit of effort. Site GB8 has none, so its classical estimate runs off to minus infinity,
  # while the prior keeps its posterior finite. The counts vary far more than a Poisson model allows: see the checks.
  salamander:
    data: salamanders_simulated
    formula: count ~ scale(jday) + scale(canopy) + year + site + offset(log(samples/proparea))
    family: poisson
    priors:
      b: normal(0, 1)

  # The same, with a family that has room for the extra variation.
  salamander_negbinomial:
    data: salamanders_simulated
    formula: count ~ scale(jday) + scale(canopy) + year + site + offset(log(samples/proparea))
    family: negbinomial
    priors:
      b: normal(0, 1)

  # Visits to one wetland are alike, and so are the wetlands of one site. With both as groups, the checks pass:
  # GB8 now borrows from the other sites, where it leaned on the prior before.
  salamander_multilevel:
    data: salamanders_simulated
    formula: count ~ scale(jday) + scale(canopy) + year + (1 | site) + (1 | wetland_name) + offset(log(samples/proparea))
    family: negbinomial
    priors:
      Intercept: normal(0, 5) # Five sites say little about their mean, so its prior must be wide.

  # Group-level terms: each subject has an intercept and a slope, and the two may be correlated.
  sleepstudy:
    data: sleepstudy
    formula: Reaction ~ Days + (Days | Subject)
    priors:
      b: normal(0, 50) # Milliseconds a day.

# Analyses of the same rows, ranked by how well they predict a row that is left out.
comparisons:
  count_models: [salamander, salamander_negbinomial]

# Inference by hand, for a coin whose chance of heads is θ. docs/lessons.md lists every key.
# Write a list of priors one to a line: between square brackets YAML would split `beta(1, 1)` at its comma.
lessons:
  # The distribution of θ after each flip. 1 is heads.
  updating:
    kind: sequential
    prior: beta(1, 1)
    flips: [0, 1, 1, 0, 1, 1, 1, 1]

  # Only three coins are possible. The last prior is so sure of θ = 0.9 that this value still leads afterwards.
  discrete_coin:
    kind: discrete
    heads: 2
    flips: 10
    theta: [0.1, 0.5, 0.9]
    priors:
      - [0.25, 0.5, 0.25]
      - [0.1, 0.1, 0.8]
      - [0.000001, 0.000001, 0.999998]

  # Grid approximation on θ = 0, 0.01, …, 1. Each prior meets each entry of `data` and `likelihoods`.
  effect_of_prior:
    kind: grid
    priors:
      - beta(1, 1)
      - beta(5, 5)
      - beta(8, 2)
    data: {heads: 2, flips: 10}

  effect_of_likelihood:
    kind: grid
    priors: beta(2, 8)
    likelihoods: # The shape beta(a, b) is that of a − 1 heads and b − 1 tails.
      - beta(1, 9)
      - beta(5, 5)
      - beta(9, 1)

  effect_of_sample_size:
    kind: grid
    priors: beta(5, 5)
    likelihoods:
      - beta(2, 8)
      - beta(10, 40)
      - beta(20, 80)

  # Metropolis–Hastings, beside the exact answer, a grid, and NUTS on stan/examples/coin.stan.
  metropolis:
    kind: metropolis
    priors:
      - uniform(0, 1)
      - beta(20, 20)
    data: # Simulated at this chance of heads. For real flips, give `heads` instead.
      - {flips: 10, chance: 0.8}
      - {flips: 100, chance: 0.8}
    iterations: 10000
    proposal_sd: 0.1 # Left out, it is chosen to suit each posterior.
