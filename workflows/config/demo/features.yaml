features:
  digits:
    inputs: [../../../data/features/digits.train.csv]
    test: [../../../data/features/digits.test.csv]
    burn_in: 30
    sweeps: 20
