title: GUM 11.1 and GENTLE
credit: >-
  Zeldes (2017), https://gucorpling.org/gum/; tokens and tags by Georgetown University students. The
  trees are a parser's output.
licence: >-
  Annotations CC BY 4.0. The texts' licences vary by genre: treat the whole as non-commercial.
conversion: One tree a line, in the official splits, without the Reddit documents.

sources:
  - github: amir-zeldes/gum
    commit: 72ce5ac14978a324c2fd18d49484e65292cbe316
    originals:
      (archive): null

files:
  parsing/gum/train.mrg.gz:
    sha256: 4dd2bea52cd8b08d70582f5d78ff64e3c441fa35cd3be207574cffd6edd9dcfc
    size: 532281
    from: [(archive)]
    convert: treebanks.convert_gum
    with: {split: train}
  parsing/gum/dev.mrg.gz:
    sha256: 04238997e327ac9899a95ab76eb79d581f0c4bb19e89395d9373f697b11dd977
    size: 87266
    from: [(archive)]
    convert: treebanks.convert_gum
    with: {split: dev}
  parsing/gum/test.mrg.gz:
    sha256: 9ccbb8e4c71f2ca092420b7a2406cd309bbb789d29af077c87ac65a962507afd
    size: 89303
    from: [(archive)]
    convert: treebanks.convert_gum
    with: {split: test}
  parsing/gum/test2.mrg.gz:
    sha256: 1c36f5966b5c55e1935c4c26c25d3fa0c310546675f342a688ceeccbff0a7c5f
    size: 55077
    from: [(archive)]
    convert: treebanks.convert_gum
    with: {split: test2}
