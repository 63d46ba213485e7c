title: '2,246 Associated Press stories'
credit: TREC AP, prepared by David Blei.
licence: None stated; the text is the Associated Press's copyright. For evaluation only.
conversion: >-
  The archive's files, gzipped. Every tenth document is a test document, shuffled and cut in half.

sources:
  - github: blei-lab/lda-c
    commit: 0c46575e89092683010db077f713f8aa3b3594a2
    originals:
      example/ap.tgz: null

files:
  topics/ap.ldac.gz:
    sha256: c9b946b6cdb2c6e876198ae227afb573df023db84fb53a9d2b31c0d59224fea1
    size: 673564
    from: [example/ap.tgz]
    convert: archives.member
    with: {name: ap.dat}
  topics/ap.vocab.gz:
    sha256: fbf0d0f836cb2b0360bd3cae0f71c2f34b140b1dd8dd0d0bdb618a64704337f6
    size: 39406
    from: [example/ap.tgz]
    convert: archives.member
    with: {name: vocab.txt}
  topics/ap.sgml.gz:
    sha256: 5a44ed0ae1ad3e56985122404afa9377a1bd83676c3bbe82dc3a40f7799a5f23
    size: 2193550
    from: [example/ap.tgz]
    convert: archives.member
    with: {name: ap.txt}
  topics/ap.train.ldac.gz:
    sha256: d9a0a6bb02e8d642d65c03464b17c5f3a1783bee4d6679f45527ab8f54c4362a
    size: 586927
    from: ['dataset:topics/ap.ldac.gz']
    convert: corpora.split_for_completion
    with: {part: train}
  topics/ap.test_observed.ldac.gz:
    sha256: ba6b7fb07ec617969430dbc88c84d7741bf744b38456118f629b4ec2283a3f92
    size: 37373
    from: ['dataset:topics/ap.ldac.gz']
    convert: corpora.split_for_completion
    with: {part: observed}
  topics/ap.test_scored.ldac.gz:
    sha256: 0223030fc231772cc51f6d2c0984b3b8d03dfc12d9bab7fdd39456895bda5095
    size: 37475
    from: ['dataset:topics/ap.ldac.gz']
    convert: corpora.split_for_completion
    with: {part: scored}
