analyses:
  attitude:
    data: attitude
    family: gaussian
    formula: rating ~ complaints
    priors:
      b: normal(0, 1)
    sampler:
      chains: 2
      draws: 100
datasets:
  attitude:
    path: data/attitude.csv
seed: 1
