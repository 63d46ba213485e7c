topics:
  addresses:
    inputs: [../../../data/lm/train/20*.txt]
    test: [../../../data/lm/test/20*.txt]
    document: paragraph
    burn_in: 150
    sweeps: 150
