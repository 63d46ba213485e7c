"""The names of the methods and samplers, in reports and in metrics.json."""

BP_AR_HMM = "BP-AR-HMM"
HDP, MIXTURE, HMM = "sticky HDP-AR-HMM", "Gaussian mixture", "Gaussian HMM"
SPLIT_MERGE, ANNEALED, FROM_PRIOR = "split-merge", "annealed split-merge", "prior proposals"
