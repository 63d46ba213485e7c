mocap:
  exercises:
    inputs: [../../../data/mocap/series]
    references: [../../../data/mocap/labels]
    rate: 10
