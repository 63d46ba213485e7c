title: Six exercise routines with 12 labelled behaviours
credit: >-
  Fox, Hughes, Sudderth and Jordan (2014); labelled by Emily Fox and refined by Michael Hughes. The
  recordings come from mocap.cs.cmu.edu, a database created with funding from NSF EIA-0196217.
licence: BSD-2-Clause; the recordings are free for research and commercial use.
conversion: >-
  The series and labels are written as CSV from the MAT file. The raw recordings are gzipped.

sources:
  - github: michaelchughes/mocap6dataset
    commit: 0fbfc4d2e13c55e30970aaebc73c90092679f4e1
    originals:
      amc/13_29.amc: b8ffec0ea28ea24acc46ac6f4775604378ab1120388c45477c7b436ded00c42c
      amc/13_30.amc: dba9d6ebb34619a34d718a805d9f666e3a54ec397effc367a3f6f0cfbe75962a
      amc/13_31.amc: 4653045d26fc2dda48113a2930c7d1ed1753da98d5fe114e3a6a79f65c6a0aaf
      amc/14_14.amc: cf353aa8a7ca94714aaf3b2ebaed303e4e9556fc6981b1c4563a62988b8246bc
      amc/14_20.amc: 77eefe68dda88fd356db77d1382cc0ea1e0499054258fe58fe464cdd84d119f8
      mocap6.mat: 475b3c4a23d241d185131d131939149df3928b1a18ea2394c25b5362b2e4efdf

files:
  mocap/mocap6/amc/13_29.amc.gz:
    sha256: b8ffec0ea28ea24acc46ac6f4775604378ab1120388c45477c7b436ded00c42c
    size: 1215773
    from: [amc/13_29.amc]
  mocap/mocap6/amc/13_30.amc.gz:
    sha256: dba9d6ebb34619a34d718a805d9f666e3a54ec397effc367a3f6f0cfbe75962a
    size: 655618
    from: [amc/13_30.amc]
  mocap/mocap6/amc/13_31.amc.gz:
    sha256: 4653045d26fc2dda48113a2930c7d1ed1753da98d5fe114e3a6a79f65c6a0aaf
    size: 805755
    from: [amc/13_31.amc]
  mocap/mocap6/amc/14_14.amc.gz:
    sha256: cf353aa8a7ca94714aaf3b2ebaed303e4e9556fc6981b1c4563a62988b8246bc
    size: 1219120
    from: [amc/14_14.amc]
  mocap/mocap6/amc/14_20.amc.gz:
    sha256: 77eefe68dda88fd356db77d1382cc0ea1e0499054258fe58fe464cdd84d119f8
    size: 1222233
    from: [amc/14_20.amc]
  mocap/mocap6/labels/13_29.csv:
    sha256: bd6efbb35311a869be75f11a9dda5cceaa91a40b7554bc796392f372e9954be2
    size: 4515
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '13_29'}
  mocap/mocap6/labels/13_30.csv:
    sha256: 00c38002e35f40cb8cefebcdb5e343e1b21bfc91d4d462099cbc40b609f5b184
    size: 1831
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '13_30'}
  mocap/mocap6/labels/13_31.csv:
    sha256: c3b95a5bb36d7623c870cffc4d05f25a1e28f2eea9c54e1f8db15bf656a7e926
    size: 2826
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '13_31'}
  mocap/mocap6/labels/14_06.csv:
    sha256: 56b8baac166571a03acde0da15f4d318a884369da29d94b3a05be87883f34cb8
    size: 4169
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '14_06'}
  mocap/mocap6/labels/14_14.csv:
    sha256: 2a97fdf7cd2308f41dd333247dbeb5639aa73a44594d3b6f1890085e6b5fbcd8
    size: 3791
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '14_14'}
  mocap/mocap6/labels/14_20.csv:
    sha256: d1bc0d78f8af5812fd023dd6fe6ff532003a5a4900d2c4d8ae3cb2e93238bc31
    size: 4975
    from: [mocap6.mat]
    convert: motion.convert_labels
    with: {trial: '14_20'}
  mocap/mocap6/series/13_29.csv:
    sha256: e785e745ed02486339cc288ac6aacff09b18ad711a158eed9d5c0d794bcb7462
    size: 87571
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '13_29'}
  mocap/mocap6/series/13_30.csv:
    sha256: 315cd3c6aad8d531ab8fea66bd75ddd61fca2b3c841d2454c4248a11f33a7b86
    size: 47083
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '13_30'}
  mocap/mocap6/series/13_31.csv:
    sha256: 2e4d5e488f6a0c14abfc03b7711079079e7a11267be046ad8594947a137e8b14
    size: 57801
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '13_31'}
  mocap/mocap6/series/14_06.csv:
    sha256: 61c67e36c91fa920c909d16d279616a68b124a6c1ce29408d3f6cf1a00cf2ea0
    size: 102512
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '14_06'}
  mocap/mocap6/series/14_14.csv:
    sha256: e888e2a4bc672b0635103c6c44f24f2028e8767c1be62449077ced5cd223b57f
    size: 89194
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '14_14'}
  mocap/mocap6/series/14_20.csv:
    sha256: 37e4aa5a2fc3d22545f43ce16acf64564091d388d505c38a8c63e6b7bb3ca187
    size: 89130
    from: [mocap6.mat]
    convert: motion.convert_series
    with: {trial: '14_20'}
