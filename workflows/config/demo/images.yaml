images:
  photographs:
    inputs: [../../../data/images]
