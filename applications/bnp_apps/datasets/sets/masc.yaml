title: MASC's Penn Treebank syntax
credit: The American National Corpus project (Ide et al.).
licence: For linguistic education, research and development, including commercial development.
conversion: >-
  One tree a line, without CODE nodes or the wsj files. The split, by order of name, is not a
  published one.

sources:
  - github: lyonssp/cunning-linguist
    commit: 3c458cee198efe7238dc50ffd01508d8c0d5eec2
    originals:
      (archive): null

files:
  parsing/masc/train.mrg.gz:
    sha256: 5efe31c709ccda2a9ece528a7e8076a9a63f8070f1ce6c7f32015c0c9c5f381f
    size: 225396
    from: [(archive)]
    convert: treebanks.convert_masc
    with: {last_digits: [0, 1, 3, 5, 6, 7, 8]}
  parsing/masc/dev.mrg.gz:
    sha256: d83d7b0d2b96aa84562bde4462175736255b473a0a07a3a7e0885573074d8947
    size: 32405
    from: [(archive)]
    convert: treebanks.convert_masc
    with: {last_digits: [2]}
  parsing/masc/test.mrg.gz:
    sha256: 814d8902cb77c0f441abf47946bcdc043ce866bc0c11e0f4469a121681df4c23
    size: 45822
    from: [(archive)]
    convert: treebanks.convert_masc
    with: {last_digits: [4, 9]}
