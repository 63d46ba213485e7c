title: Structure files with irregularities, and ramalyze's results
credit: >-
  Test files of Biopython, gemmi, Biotite, MDAnalysis and BioPandas. The AlphaFold model is by
  DeepMind and EMBL-EBI.
licence: >-
  Deposited entries are CC0 1.0, and the AlphaFold model CC BY 4.0; others follow their repository
  (BSD-3-Clause, MPL-2.0, or GPL-3.0-or-later for MDAnalysis).
conversion: >-
  None, but for gzip. ramalyze.tsv.gz is the output of ramalyze (cctbx-base 2025.11) on these files
  and every fourth of the 160 whole entries; it has no public source.

sources:
  - github: biopython/biopython
    commit: 8b4d499f0e42567439e18a44986f342cc46e4faa
    originals:
      Tests/PDB/1A8O.cif: ad2c5538eaf92faf2ca88278ccb85de00a701ad39f6454ed10f99be025d8e83b
      Tests/PDB/1A8O.pdb: 2928bb4a4680a104be0d7555cd7e7f36bd6731531f476cb7eb7209ccfa7ebadb
      Tests/PDB/1GBT.cif: 847703636c8bb8149af77e9ee00d385c9a5aa8882f9f1a59b9b4c0d08eb03ee8
      Tests/PDB/1LCD.pdb: 6463692051d43ead69fdd72af80a4a98344bc9c9705ca280e57b958cdd9f630b
      Tests/PDB/1gbt.bcif.gz: bf87dbef3e5feaa32c06dcdf2b1377bc60eab21b370b599f08b61490f7784339
      Tests/PDB/2XHE.pdb: 72553fcff53623fa1a545752383748af1dbebd42468170fd4a275df737ac23a6
      Tests/PDB/2n0n_M1.pdb: e02187d928c59b9e5d0da941945b40b596459430c88b2baf64762effb955aabd
      Tests/PDB/3JQH.cif: 5abfeb4f428b8e8f4c78a0ace989aa11d3e63281ed9b89158d619906e659f519
      Tests/PDB/7DDO.pdb: d6f4f7bacd3a8c8d21c4ec9d2543d74887a38fe469fd9840f8b9275f4039dd50
      Tests/PDB/a_structure.pdb: dc9403759e1bf90daf3137804cd90b6ecf7a9bc2285eaf3559efd5746676b85b
      Tests/PDB/ions.pdb: fb2fd494d116ecd310be8215af11d6158cd44617cb0b93f59ce739db532c5a02
  - github: biotite-dev/biotite
    commit: 258793557db6a5992aae69931e04728142588bf1
    originals:
      tests/structure/data/base_pairs/1bna.pdb: 9c994f2f173a60b6ce37ab8077e8f12d592fb890799fbdee3c6ad352c51e7845
      tests/structure/data/pdb/1k6p.pdb: 70c293703ccd94d6fc6a7074ede1f3b6df1fb74ed7f0a5e703f709e5fc74713e
      tests/structure/data/pdb/1l2y.pdb: 5d1bbb545a312dfff1ae1e64b6d8addecb2f561ddc4011aeb5bee9d1dfcd4438
      tests/structure/data/pdb/1o1z.pdb: 21472478ff28b76caaa0f740c653ccd82ed4d2e5fe27121237ad95965e5423af
      tests/structure/data/pdb/3o5r.bcif: b75764e4d3a86c6b679c75cd93af9ed6be18b4f029eadc1acbc56188dc177379
      tests/structure/data/pdb/3o5r.pdb: 6bf6c60de7008166a14da0d62f34d9b22178591c214a652938789b9f91f566b4
      tests/structure/data/pdb/4i39.cif: 0fb9de47ccfd1cd1419b98759d62829e2f8d04c439c020c93b681be8dca61920
      tests/structure/data/pdb/7gsa.cif: e328dc64820980cf9f66c3b69abf25cd07ffba7906d061a838228772a4006683
  - github: MDAnalysis/mdanalysis
    commit: d2729f71809f1f5fc2d3644ef48ee351e3b28f3d
    originals:
      testsuite/MDAnalysisTests/data/1hvr.pdb: f698d3a5da059e37e4f6d68a33478b596351895e1b26179721187bb0e879513b
      testsuite/MDAnalysisTests/data/adk_open.pdb: d988a6845a7489f8641ce8918471e4b2a19e94f46490571bb33522041fc48f9a
      testsuite/MDAnalysisTests/data/capping/maestro_aaqaa_capped.pdb: cb23cbf331f5b0f02639db7c3970715f6aaa276a5927eb5c3af1c399ae1b29aa
  - github: project-gemmi/gemmi
    commit: ab893344226df4c877a3f32b211d08023139b85e
    originals:
      tests/1lzh.pdb.gz: dfd13c30fa7a48d1d95a669534625c0b28fbe5c3bcba1a5015a6051e89c1eff3
      tests/1orc.pdb: e2013c93090b162f9bc37d11cb939aed2d78f2202019936ff6d95b28c81fee54
      tests/1pfe.cif.gz: 396503146c8b202f3fe2ca5c528f2f64cb310a0a05b3336bfdbe6867734c3300
      tests/5cvz_final.pdb: fbc306aa653e3a95e54141cce4620b928102bff5dcee1f868ebeba8f28257e6f
      tests/pdb1gdr.ent: a8f4d0e9aff81975378bfc27af2555d38cdbb6c2da7367396a566a7b2eb4088f
  - github: BioPandas/biopandas
    commit: 04daaa63eb4d028b724be47b64d5e42b81cf25e6
    originals:
      tests/mmcif/data/AF-Q5VSL9-F1-model_v4.cif: a71ba2585f16b896683d4948669470b3369caf5bd4938f9af02a6edab631c1f8
      tests/pdb/data/AF-Q5VSL9-F1-model_v4.pdb: 9e1694525467dc9240e49043ed61c8c51f3f8335c01126c4f269447d888a30bf

files:
  ramachandran/quirks/1A8O.cif:
    sha256: ad2c5538eaf92faf2ca88278ccb85de00a701ad39f6454ed10f99be025d8e83b
    size: 98889
    from: [Tests/PDB/1A8O.cif]
  ramachandran/quirks/1A8O.pdb:
    sha256: 2928bb4a4680a104be0d7555cd7e7f36bd6731531f476cb7eb7209ccfa7ebadb
    size: 83024
    from: [Tests/PDB/1A8O.pdb]
  ramachandran/quirks/1GBT.cif:
    sha256: 847703636c8bb8149af77e9ee00d385c9a5aa8882f9f1a59b9b4c0d08eb03ee8
    size: 208035
    from: [Tests/PDB/1GBT.cif]
  ramachandran/quirks/1LCD.pdb.gz:
    sha256: 6463692051d43ead69fdd72af80a4a98344bc9c9705ca280e57b958cdd9f630b
    size: 56702
    from: [Tests/PDB/1LCD.pdb]
  ramachandran/quirks/1bna.pdb:
    sha256: 9c994f2f173a60b6ce37ab8077e8f12d592fb890799fbdee3c6ad352c51e7845
    size: 77841
    from: [tests/structure/data/base_pairs/1bna.pdb]
  ramachandran/quirks/1gbt.bcif.gz:
    sha256: d34eb372f8a9bdfd81bae808f9c79e4f8145eaf33f7981bb10005c7b4d6bd869
    size: 28952
    from: [Tests/PDB/1gbt.bcif.gz]
    convert: archives.decompress_gzip
  ramachandran/quirks/1hvr.pdb.gz:
    sha256: f698d3a5da059e37e4f6d68a33478b596351895e1b26179721187bb0e879513b
    size: 43973
    from: [testsuite/MDAnalysisTests/data/1hvr.pdb]
  ramachandran/quirks/1k6p.pdb.gz:
    sha256: 70c293703ccd94d6fc6a7074ede1f3b6df1fb74ed7f0a5e703f709e5fc74713e
    size: 42858
    from: [tests/structure/data/pdb/1k6p.pdb]
  ramachandran/quirks/1l2y.pdb.gz:
    sha256: 5d1bbb545a312dfff1ae1e64b6d8addecb2f561ddc4011aeb5bee9d1dfcd4438
    size: 156157
    from: [tests/structure/data/pdb/1l2y.pdb]
  ramachandran/quirks/1lzh.pdb.gz:
    sha256: 22b3be837d4812892d201998d4e18a28227b7c1ab5fecc6e67510f86d19fe8fc
    size: 8279
    from: [tests/1lzh.pdb.gz]
    convert: archives.decompress_gzip
  ramachandran/quirks/1o1z.pdb.gz:
    sha256: 21472478ff28b76caaa0f740c653ccd82ed4d2e5fe27121237ad95965e5423af
    size: 54800
    from: [tests/structure/data/pdb/1o1z.pdb]
  ramachandran/quirks/1orc.pdb:
    sha256: e2013c93090b162f9bc37d11cb939aed2d78f2202019936ff6d95b28c81fee54
    size: 71037
    from: [tests/1orc.pdb]
  ramachandran/quirks/1pfe.cif.gz:
    sha256: 6dd126acebfde1f4ec0bd738897705a5692b208bef5d3410aa4729a5f7fb0728
    size: 26819
    from: [tests/1pfe.cif.gz]
    convert: archives.decompress_gzip
  ramachandran/quirks/2XHE.pdb.gz:
    sha256: 72553fcff53623fa1a545752383748af1dbebd42468170fd4a275df737ac23a6
    size: 289517
    from: [Tests/PDB/2XHE.pdb]
  ramachandran/quirks/2n0n_M1.pdb:
    sha256: e02187d928c59b9e5d0da941945b40b596459430c88b2baf64762effb955aabd
    size: 32157
    from: [Tests/PDB/2n0n_M1.pdb]
  ramachandran/quirks/3JQH.cif:
    sha256: 5abfeb4f428b8e8f4c78a0ace989aa11d3e63281ed9b89158d619906e659f519
    size: 68249
    from: [Tests/PDB/3JQH.cif]
  ramachandran/quirks/3o5r.bcif:
    sha256: b75764e4d3a86c6b679c75cd93af9ed6be18b4f029eadc1acbc56188dc177379
    size: 339082
    from: [tests/structure/data/pdb/3o5r.bcif]
  ramachandran/quirks/3o5r.pdb.gz:
    sha256: 6bf6c60de7008166a14da0d62f34d9b22178591c214a652938789b9f91f566b4
    size: 66058
    from: [tests/structure/data/pdb/3o5r.pdb]
  ramachandran/quirks/4i39.cif.gz:
    sha256: 0fb9de47ccfd1cd1419b98759d62829e2f8d04c439c020c93b681be8dca61920
    size: 57307
    from: [tests/structure/data/pdb/4i39.cif]
  ramachandran/quirks/5cvz_final.pdb.gz:
    sha256: fbc306aa653e3a95e54141cce4620b928102bff5dcee1f868ebeba8f28257e6f
    size: 26870
    from: [tests/5cvz_final.pdb]
  ramachandran/quirks/7DDO.pdb.gz:
    sha256: d6f4f7bacd3a8c8d21c4ec9d2543d74887a38fe469fd9840f8b9275f4039dd50
    size: 124537
    from: [Tests/PDB/7DDO.pdb]
  ramachandran/quirks/7gsa.cif.gz:
    sha256: e328dc64820980cf9f66c3b69abf25cd07ffba7906d061a838228772a4006683
    size: 133501
    from: [tests/structure/data/pdb/7gsa.cif]
  ramachandran/quirks/AF-Q5VSL9-F1-model_v4.cif.gz:
    sha256: a71ba2585f16b896683d4948669470b3369caf5bd4938f9af02a6edab631c1f8
    size: 170242
    from: [tests/mmcif/data/AF-Q5VSL9-F1-model_v4.cif]
  ramachandran/quirks/AF-Q5VSL9-F1-model_v4.pdb.gz:
    sha256: 9e1694525467dc9240e49043ed61c8c51f3f8335c01126c4f269447d888a30bf
    size: 124827
    from: [tests/pdb/data/AF-Q5VSL9-F1-model_v4.pdb]
  ramachandran/quirks/a_structure.pdb:
    sha256: dc9403759e1bf90daf3137804cd90b6ecf7a9bc2285eaf3559efd5746676b85b
    size: 71571
    from: [Tests/PDB/a_structure.pdb]
  ramachandran/quirks/adk_open.pdb.gz:
    sha256: d988a6845a7489f8641ce8918471e4b2a19e94f46490571bb33522041fc48f9a
    size: 61806
    from: [testsuite/MDAnalysisTests/data/adk_open.pdb]
  ramachandran/quirks/ions.pdb:
    sha256: fb2fd494d116ecd310be8215af11d6158cd44617cb0b93f59ce739db532c5a02
    size: 190
    from: [Tests/PDB/ions.pdb]
  ramachandran/quirks/maestro_aaqaa_capped.pdb:
    sha256: cb23cbf331f5b0f02639db7c3970715f6aaa276a5927eb5c3af1c399ae1b29aa
    size: 13859
    from: [testsuite/MDAnalysisTests/data/capping/maestro_aaqaa_capped.pdb]
  ramachandran/quirks/pdb1gdr.ent:
    sha256: a8f4d0e9aff81975378bfc27af2555d38cdbb6c2da7367396a566a7b2eb4088f
    size: 17415
    from: [tests/pdb1gdr.ent]
  ramachandran/ramalyze.tsv.gz:
    sha256: 31433949f119b99c8d48ab844bf939c1c5ab28969673fcf82f9356eed4b55416
    size: 231307
