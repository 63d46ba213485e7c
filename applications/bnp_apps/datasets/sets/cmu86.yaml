title: Long mixed routines of CMU subject 86
credit: >-
  Segments as distributed by Zhou, De la Torre and Hodgins (2008). The recordings come from
  mocap.cs.cmu.edu, a database created with funding from NSF EIA-0196217.
licence: The recordings are free for research and commercial use, the segments for research.
conversion: >-
  Four channels as CSV with a header; one raw trial, gzipped. segments.csv holds the five trials'
  segments from data/moc/mocap.txt; there is no code for that conversion, so it cannot be
  downloaded.

sources:
  - github: zhfe99/aca
    commit: d93b5c8da12dc473987f6ac5b3d528258fe86a76
    originals:
      data/moc/86/86.asf: 79055f3713978b92d660d6858048d7550d3f6eb582a03d7f9378443fdafbcb06
      data/moc/86/86_01.amc: 3ad1b02ab0b438c3aa6c0e3b75da1e0cd0921baa25a6c3b9554c2048d19583a1
      data/moc/mocap.txt: 7d424fbf76b504577279b9a6121876c7c92d8a9879989ef8a180548bb5da35e3
  - github: Lab-ANT/Time2State
    commit: fccb11cd00d7f427e673c5237b19fce6adeee103
    originals:
      data/MoCap/4d/amc_86_01.4d: 8c75dd594846a63680ccc724aab4e6fc991e8bc89c10493a702ff3d9aaf3ab3d
      data/MoCap/4d/amc_86_02.4d: 42af94a15a1de8acee0dfd13287388eaf417e1e9a29626311565f8fc187e84e9
      data/MoCap/4d/amc_86_07.4d: f5a932dbc16cae0af3f293dcede18c56a2d885a0da8f5c7d45d3ed341096a992
      data/MoCap/4d/amc_86_10.4d: d43d262af0278b2b4bee33465ce2bb87f11e1c41a8310b15be79df425b975aa9
      data/MoCap/4d/amc_86_14.4d: bbdfcce716d52a2026fbc9450492d94c3a4fde8062a8830773e33763d243d41c

files:
  mocap/cmu86/amc/86.asf:
    sha256: 79055f3713978b92d660d6858048d7550d3f6eb582a03d7f9378443fdafbcb06
    size: 7270
    from: [data/moc/86/86.asf]
  mocap/cmu86/amc/86_01.amc.gz:
    sha256: 3ad1b02ab0b438c3aa6c0e3b75da1e0cd0921baa25a6c3b9554c2048d19583a1
    size: 1199038
    from: [data/moc/86/86_01.amc]
    beside: [mocap/cmu86/amc/86.asf]
  mocap/cmu86/four_channel/86_01.csv.gz:
    sha256: 2609bc7db9d0a667a1f3bb562f6e356b65120c77bc0d897a63cf643d788e9693
    size: 66285
    from: [data/MoCap/4d/amc_86_01.4d]
    convert: numbers.add_header
    with: {header: 'lhumerus.rx,rhumerus.rx,lfemur.rx,rfemur.rx'}
  mocap/cmu86/four_channel/86_02.csv.gz:
    sha256: f5397474039cd2eccdbf352deeb561bcad080738308cd841caf2ca0a3c3bb193
    size: 150635
    from: [data/MoCap/4d/amc_86_02.4d]
    convert: numbers.add_header
    with: {header: 'lhumerus.rx,rhumerus.rx,lfemur.rx,rfemur.rx'}
  mocap/cmu86/four_channel/86_07.csv.gz:
    sha256: 171834118ab2d758c748078112c746fb3ec04db36948732c111122f9c6ce1742
    size: 126463
    from: [data/MoCap/4d/amc_86_07.4d]
    convert: numbers.add_header
    with: {header: 'lhumerus.rx,rhumerus.rx,lfemur.rx,rfemur.rx'}
  mocap/cmu86/four_channel/86_10.csv.gz:
    sha256: 93eb8801d0902882310a72ffb1554f10722448e26eefe609f567287a60d29d98
    size: 106822
    from: [data/MoCap/4d/amc_86_10.4d]
    convert: numbers.add_header
    with: {header: 'lhumerus.rx,rhumerus.rx,lfemur.rx,rfemur.rx'}
  mocap/cmu86/four_channel/86_14.csv.gz:
    sha256: 667a26137bbe9ed15f6cd62205f9b097524faec1efad97ba6ee09f3fa35110f3
    size: 86324
    from: [data/MoCap/4d/amc_86_14.4d]
    convert: numbers.add_header
    with: {header: 'lhumerus.rx,rhumerus.rx,lfemur.rx,rfemur.rx'}
  mocap/cmu86/segments.csv:
    sha256: f04e5a788c06bee96f99f215bb7a47d02fb81fdc28ebe22ab839db95a5edb189
    size: 1413
