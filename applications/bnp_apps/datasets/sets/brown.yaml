title: The Brown Corpus
credit: Francis and Kučera.
licence: Non-commercial use.
conversion: >-
  Tags are removed, and words seen at most three times become <unk>. It is cut at the first sentence
  ends after 800,000 and 1,000,000 words.

sources:
  - github: nltk/nltk_data
    commit: 5db857e6f7df11eabb5e5665836db9ec8df07e28
    originals:
      packages/corpora/brown.zip: 9b275f9b3b95d7bd66ccfb7cd259f445a13bbe5d1f4107aba09fd3e8364bafa6

files:
  language_model/brown.train.txt.gz:
    sha256: fb59b2258ef668a147e608a4580be34cbb937077790b076ec40cf745b12c71c1
    size: 1459352
    from: [packages/corpora/brown.zip]
    convert: corpora.convert_brown
    with: {words: [0, 800000], rare: 3}
  language_model/brown.valid.txt.gz:
    sha256: 8d1395c9223f4f05bcee8b93d00aa34992f294a25b8e538f486dde57ab728ebf
    size: 347512
    from: [packages/corpora/brown.zip]
    convert: corpora.convert_brown
    with: {words: [800000, 1000000], rare: 3}
  language_model/brown.test.txt.gz:
    sha256: 6a696f91b337bc06514e82cbe42a433dd11324d2d5aa15f66b93ca04a4059c73
    size: 276029
    from: [packages/corpora/brown.zip]
    convert: corpora.convert_brown
    with: {words: [1000000, 2000000], rare: 3}
