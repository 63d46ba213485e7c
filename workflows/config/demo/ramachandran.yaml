ramachandran:
  proteins:
    inputs: [../../../data/ramachandran/train.csv.gz]
    test:
      - ../../../data/ramachandran/test.csv.gz
      - ../../../data/ramachandran/structures
    # The built-in reference shares entries with the test table, and the baselines lack its data.
    prior: none
    # Shorter than the default, to keep the demo quick.
    burn_in: 50
    sweeps: 50
    thin: 8
    extra_sweeps: 0
