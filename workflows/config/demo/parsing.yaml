parsing:
  # Chinese, from the Sinica Treebank (non-commercial use only). The schedules are shortened.
  sinica:
    inputs: [../../../data/parsing/sinica.train.mrg]
    test: [../../../data/parsing/sinica.test.mrg]
    chains: 2
    compared_sweeps: 8
  # S → X1 X1 | X2 X2 | X3 X3 | X4 X4, with the four X written alike (Liang et al. 2007).
  synthetic:
    inputs: [../../../data/parsing/synthetic.train.mrg]
    test: [../../../data/parsing/synthetic.test.mrg]
    truncation: 20
    chains: 2
    compared_sweeps: 8
    induction: true
