# The experiments behind the published claims. docs/reproduce.md explains them.

diarization:
  natural:
    inputs:
      - dataset:diarization/ami_*.flac
      - dataset:diarization/call_gecko.mp3
      - dataset:diarization/vox_abjxc.flac
    references:
      - dataset:diarization/ami_*.rttm
      - dataset:diarization/call_gecko.rttm
      - dataset:diarization/vox_abjxc.rttm
    preset: paper
    audio_minutes: 0
    vary: {seed: [1, 2, 3]}
    evidence:
      claims: [sticky, bic]
      data: seven AMI excerpts, a call and a VoxConverse clip (18 minutes)
      stand_in: true
  assembled:
    inputs: [dataset:diarization/libri_*.flac]
    references: [dataset:diarization/libri_*.rttm]
    preset: paper
    audio_minutes: 0
    vary: {seed: [1, 2, 3]}
    evidence:
      claims: [sticky, bic]
      data: four conversations assembled from LibriSpeech (17 minutes)
      stand_in: true

mocap:
  paper:
    inputs: [../../data/mocap/series]
    references: [../../data/mocap/labels]
    rate: 10
    preset: paper
    proposal_sweeps: 1000
    vary: {seed: [1, 2, 3, 4, 5]}
    evidence: {claims: [baselines, split_merge], data: mocap6, stand_in: false}
  default:
    inputs: [../../data/mocap/series]
    references: [../../data/mocap/labels]
    rate: 10
    vary: {seed: [1, 2, 3, 4, 5]}
    evidence: {claims: [baselines], data: mocap6, stand_in: false}

ramachandran:
  loop-paper: &loop-paper
    inputs: [dataset:ramachandran/loop.train.csv]
    test: [dataset:ramachandran/loop.test.csv]
    prior: none
    power: 1
    correction: 0
    vary: {seed: [1, 2, 3]}
    evidence: &loop-evidence
      claims: [mixtures, scarcity]
      data: 78,155 loop residues from the PDownB structures
      stand_in: true
  loop:
    inputs: [dataset:ramachandran/loop.train.csv]
    test: [dataset:ramachandran/loop.test.csv]
    prior: none
    vary: {seed: [1, 2, 3]}
    evidence: *loop-evidence
  small-paper:
    <<: *loop-paper
    inputs: [dataset:ramachandran/small.train.csv]
    evidence:
      claims: [mixtures, scarcity]
      data: 5,600 of those residues
      stand_in: true

lm:
  ptb: &trigrams
    inputs: [dataset:language_model/ptb.train.txt.gz]
    validation: dataset:language_model/ptb.valid.txt.gz
    test: [dataset:language_model/ptb.test.txt.gz]
    order: 3
    curve_tokens: 0
    vary: {seed: [1, 2, 3]}
    evidence:
      claims: [interpolated, modified]
      data: Penn Treebank news (1.0 million words)
      stand_in: true
  wikitext2:
    <<: *trigrams
    inputs: [dataset:language_model/wikitext2.train.txt.gz]
    validation: dataset:language_model/wikitext2.valid.txt.gz
    test: [dataset:language_model/wikitext2.test.txt.gz]
    evidence:
      claims: [interpolated, modified]
      data: WikiText-2 (2.3 million words)
      stand_in: true
  brown:
    <<: *trigrams
    inputs: [dataset:language_model/brown.train.txt.gz]
    validation: dataset:language_model/brown.valid.txt.gz
    test: [dataset:language_model/brown.test.txt.gz]
    evidence:
      claims: [interpolated, modified]
      data: the Brown corpus (1.0 million words)
      stand_in: true
  macmorpho_pt:
    <<: *trigrams
    inputs: [dataset:language_model/macmorpho_pt.train.txt.gz]
    validation: dataset:language_model/macmorpho_pt.valid.txt.gz
    test: [dataset:language_model/macmorpho_pt.test.txt.gz]
    evidence:
      claims: [interpolated, modified]
      data: Mac-Morpho, Portuguese news (1.1 million words)
      stand_in: true

parsing:
  # With the licensed treebank, give section 2 as the inputs and section 22 as the test.
  ptb-sample:
    inputs: [dataset:parsing/ptb-sample/train.mrg.gz]
    test: [dataset:parsing/ptb-sample/test.mrg.gz]
    compared_truncation: 20
    paper_truncations: [4, 8, 12, 20]
    vary: {seed: [1, 2, 3]}
    evidence:
      claims: [truncation, likelihood]
      data: the free sample of the Penn Treebank (3,068 training trees)
      stand_in: true
  synthetic:
    inputs: [../../data/parsing/synthetic.train.mrg]
    test: [../../data/parsing/synthetic.test.mrg]
    truncation: 20
    chains: 1
    compared_truncation: 2
    paper_truncations: [20]
    paper_steps: 1000
    vary: {seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    evidence:
      claims: [synthetic, mean_field]
      data: 2,000 trees from the paper's grammar
      stand_in: false

topics:
  ap:
    inputs: [dataset:topics/ap.train.ldac.gz]
    test: [dataset:topics/ap.test_observed.ldac.gz]
    completions: dataset:topics/ap.test_scored.ldac.gz
    vocabulary: dataset:topics/ap.vocab.gz
    lda_sizes: [200, 400, 800, 1600]
    lda_smoothings: [null, 0.01]
    vary: {seed: [1, 2, 3]}
    evidence: {claims: [best_lda], data: Associated Press stories, stand_in: true}
