# State of the Union addresses from 1961 on; every eighth is kept for testing.
lm:
  addresses:
    inputs: [../../../data/lm/train]
    test: [../../../data/lm/test]
    tokenization: prose
    # Longer than predictions need, so that the report can compare the parameters' traces.
    chains: 2
    burn_in: 60
    sweeps: 240
