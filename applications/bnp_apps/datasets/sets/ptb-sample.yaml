title: NLTK's sample of the Penn Treebank
credit: The Penn Treebank project (Marcus et al. 1993, 1994).
licence: © 1995 University of Pennsylvania and the LDC; non-commercial use only.
conversion: One tree a line. The split, by file number, is not a published one.

sources:
  - github: nltk/nltk_data
    commit: 5db857e6f7df11eabb5e5665836db9ec8df07e28
    originals:
      packages/corpora/treebank.zip: null

files:
  parsing/ptb-sample/train.mrg.gz:
    sha256: 76fd3aacdc2d8f4c4cb433f35e0dd9393aa397a047ad78719761a68e3f642484
    size: 254096
    from: [packages/corpora/treebank.zip]
    convert: treebanks.convert_penn_sample
    with: {numbers: [1, 139]}
  parsing/ptb-sample/dev.mrg.gz:
    sha256: fabaf9cd2c0bb07abc0e29ecce7b3f8fea1ee829a65b2f47ffb2a1311b9ae3c9
    size: 27017
    from: [packages/corpora/treebank.zip]
    convert: treebanks.convert_penn_sample
    with: {numbers: [140, 159]}
  parsing/ptb-sample/test.mrg.gz:
    sha256: 1ad738cfb94e4000a3468240f36be7fd51d5f213a2ded37e6538653602b9ee07
    size: 42365
    from: [packages/corpora/treebank.zip]
    convert: treebanks.convert_penn_sample
    with: {numbers: [160, 199]}
