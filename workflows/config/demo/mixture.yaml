mixture:
  penguins:
    inputs: [../../../data/mixture/penguins.train.csv]
    test: [../../../data/mixture/penguins.test.csv]
    label_column: species
