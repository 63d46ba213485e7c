classify:
  speakers:
    inputs: [../../../data/classify/paragraphs.train.csv.gz]
    test: [../../../data/classify/paragraphs.test.csv.gz]
