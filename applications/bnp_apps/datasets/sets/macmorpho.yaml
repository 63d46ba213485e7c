title: 'MAC-MORPHO: Brazilian Portuguese news'
credit: NILC (USP, UFSCar, UNESP); text of Folha de S. Paulo, 1994.
licence: No open licence; NLTK distributes it with NILC's permission.
conversion: >-
  Latin-1 to UTF-8, tags removed, and a line ends after each full stop, ! or ?. Files are dealt to
  the splits in order of name.

sources:
  - github: nltk/nltk_data
    commit: 5db857e6f7df11eabb5e5665836db9ec8df07e28
    originals:
      packages/corpora/mac_morpho.zip: 1c6138beba28b9c71edfd4b54991c5e1cf36a4d6b0ad8c66f8aa27c57b07547b

files:
  language_model/macmorpho_pt.train.txt.gz:
    sha256: 40682b4dc0083e4d594761a7f73e0cd73622678cd5125cd98bedbbae32189235
    size: 1865714
    from: [packages/corpora/mac_morpho.zip]
    convert: corpora.convert_mac_morpho
    with: {last_digits: [0, 1, 2, 3, 4, 5, 6, 7]}
  language_model/macmorpho_pt.valid.txt.gz:
    sha256: ebc6ea4c769733df643e3d64de87010b64c57b2c118c7c7cba191cda2b105d67
    size: 210199
    from: [packages/corpora/mac_morpho.zip]
    convert: corpora.convert_mac_morpho
    with: {last_digits: [8]}
  language_model/macmorpho_pt.test.txt.gz:
    sha256: c17fce719dfad8c939cebc3ae5fb86a144bda098d85183e1e274e466e125b851
    size: 247291
    from: [packages/corpora/mac_morpho.zip]
    convert: corpora.convert_mac_morpho
    with: {last_digits: [9]}
