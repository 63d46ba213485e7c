title: The Keyaki Treebank 1.1 (Japanese)
credit: >-
  Alastair Butler, Kei Yoshimoto, Shota Hiyama, Stephen Wright Horn, Iku Nagasaki, Ai Kubota and
  others (2018).
licence: >-
  Annotation CC BY 4.0. Texts: Wikipedia CC BY-SA 3.0, the Diet public domain, Aozora Creative
  Commons.
conversion: >-
  One tree a line, without ID nodes, empty elements, indices and malformed trees. The split, by
  order of name, is not a published one.

sources:
  - github: ajb129/KeyakiTreebank
    commit: 0750f5bb4ed8c87662355d803c84a738d438fd5d
    originals:
      (archive): null

files:
  parsing/keyaki/train.mrg.gz:
    sha256: 1e4546fdc9cc6800c00898374e6268ce33dc775f2843f1bf79bdaaa137186374
    size: 563675
    from: [(archive)]
    convert: treebanks.convert_keyaki
    with: {last_digits: [0, 1, 2, 3, 5, 6, 7, 8]}
  parsing/keyaki/dev.mrg.gz:
    sha256: ee7df46820d100c6ef3bcb7c26e4ad3fba3a6f04b29e3d03ae71e4ebe4ef8f20
    size: 88822
    from: [(archive)]
    convert: treebanks.convert_keyaki
    with: {last_digits: [4]}
  parsing/keyaki/test.mrg.gz:
    sha256: d9dcc96c21f1693ba29a35cf93a5f41af9c23b1db2953c2353d0c07d8f96d824
    size: 63846
    from: [(archive)]
    convert: treebanks.convert_keyaki
    with: {last_digits: [9]}
