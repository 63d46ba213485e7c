title: '24 photographs of BSDS500, with human segmentations'
credit: Martin, Fowlkes, Tal and Malik (2001); Arbeláez, Maire, Fowlkes and Malik (2011).
licence: None stated. For evaluation only.
conversion: The photographs are unchanged. Each one's segmentations are stacked in one array.

sources:
  - github: BIDS/BSDS500
    commit: a04b7c6c3a9f0ace74bf205c72a43d32e1c72722
    originals:
      BSDS500/data/images/val/108070.jpg: 6a5d0dd5e9e0a14f680b1c8225b151268c40a41935add1c91483575fd5db51cb
      BSDS500/data/groundTruth/val/108070.mat: null
      BSDS500/data/images/val/12084.jpg: 937a95df6a3ded078400451ac163cac6ec20f0ca912c741ae7427d6fca84175d
      BSDS500/data/groundTruth/val/12084.mat: null
      BSDS500/data/images/val/14037.jpg: 5cbff02cd015ece351725d5f89a880d6a70f71f383b412c81071c66546ce5076
      BSDS500/data/groundTruth/val/14037.mat: null
      BSDS500/data/images/val/147091.jpg: 208f65955ad60894070a3b768ea7f241c87a3919cfc00ecae9ecf2c51220c791
      BSDS500/data/groundTruth/val/147091.mat: null
      BSDS500/data/images/val/148026.jpg: 270c2f11ddb596713ebdcbec5c69031a6df97f18cc9d8c5b26cf96a3ef74102c
      BSDS500/data/groundTruth/val/148026.mat: null
      BSDS500/data/images/val/148089.jpg: d48e9934d24f6c96fcefa9db9b821a4803529786f50a088c78420454f597006f
      BSDS500/data/groundTruth/val/148089.mat: null
      BSDS500/data/images/val/167083.jpg: 0f09dd34a9d48f8650d1912cb4c4d1e90d33dd559223a27985cf6d6eda75ebe1
      BSDS500/data/groundTruth/val/167083.mat: null
      BSDS500/data/images/val/210088.jpg: a9f75c4315a16c10abadff1fc7f4b409b173ba6326e95e821ef5a41c02639f30
      BSDS500/data/groundTruth/val/210088.mat: null
      BSDS500/data/images/val/219090.jpg: 1f3f81c986fdca765d654d0ad05c6f7d68a0412ee4178bdfa0491558c03d6202
      BSDS500/data/groundTruth/val/219090.mat: null
      BSDS500/data/images/val/223061.jpg: 0246cf68cc5dba8185e0da2d5df04b90bee7b3f2ed85ab106913b929d115c139
      BSDS500/data/groundTruth/val/223061.mat: null
      BSDS500/data/images/val/236037.jpg: b2698ff2e33f683f2666fdc786ad46eab070922df51c9026767744722ea06851
      BSDS500/data/groundTruth/val/236037.mat: null
      BSDS500/data/images/val/24077.jpg: d1a4b952de4b1b130f82675757f40fbe22fd71c4e4eb454ffa0b1d9f89bdec63
      BSDS500/data/groundTruth/val/24077.mat: null
      BSDS500/data/images/val/291000.jpg: 1e3b80ec6631fa47a7357cb67d8e6235ca843839eff7f06e4c283ea7befcfb05
      BSDS500/data/groundTruth/val/291000.mat: null
      BSDS500/data/images/val/302008.jpg: f8935ab579adfe9d1a71282a025bc25a81ec4e7b6b0468fa1d1ec913f6643fe4
      BSDS500/data/groundTruth/val/302008.mat: null
      BSDS500/data/images/val/304034.jpg: 4d529bb81d75bf03f52d969c90cc145a152ea76e878c5833d537df28a62eb7dc
      BSDS500/data/groundTruth/val/304034.mat: null
      BSDS500/data/images/val/306005.jpg: 27d7bee0b32e7a458c982d2009e81ef06111bd5716204ea6522cd4a95cdefea0
      BSDS500/data/groundTruth/val/306005.mat: null
      BSDS500/data/images/val/33039.jpg: 9a54f363c4abc7be52b638724d06ce8cce372e6ebd9e5f48833d73fa1ea2a9ee
      BSDS500/data/groundTruth/val/33039.mat: null
      BSDS500/data/images/val/41069.jpg: e440f8eca36a7e503e1f2e5bf4fd4a17d9fbf092cf490e7940c2d02ad90713d2
      BSDS500/data/groundTruth/val/41069.mat: null
      BSDS500/data/images/val/43074.jpg: b1284bc51ace9a8dc849ac4d63c377e3480627c6982fa3c7a794ad31c46ad2bd
      BSDS500/data/groundTruth/val/43074.mat: null
      BSDS500/data/images/val/65033.jpg: 7971752b0552d3f8df80cf83656d8f1b10fabefe4cfd1fb5434a97b784b23bff
      BSDS500/data/groundTruth/val/65033.mat: null
      BSDS500/data/images/val/69015.jpg: 11ee0b6169a765f20df6126e542deeec1b5e0cac2fa45894cc4990b1358a6248
      BSDS500/data/groundTruth/val/69015.mat: null
      BSDS500/data/images/val/69040.jpg: fa2492dcdd305967280ea566f2fd2edf21c60104edc0407c2d8aba75fffb4e05
      BSDS500/data/groundTruth/val/69040.mat: null
      BSDS500/data/images/val/86000.jpg: 216fca8c3f045c3161e2053a7e85923c874f64e662b4c929d73afdb1c0cd4cbe
      BSDS500/data/groundTruth/val/86000.mat: null
      BSDS500/data/images/val/87046.jpg: 166d637f2602865b43c7f98926056172fc8df29d1daff62af96d80feabd43980
      BSDS500/data/groundTruth/val/87046.mat: null

files:
  images/108070.jpg:
    sha256: 6a5d0dd5e9e0a14f680b1c8225b151268c40a41935add1c91483575fd5db51cb
    size: 98883
    from: [BSDS500/data/images/val/108070.jpg]
  images/108070.human.npz:
    sha256: 94785b67a6e6315915a5b97bedac7ecfb0c9726b1d4d4a8cde894622ba16558a
    size: 12738
    from: [BSDS500/data/groundTruth/val/108070.mat]
    convert: numbers.convert_segmentations
  images/12084.jpg:
    sha256: 937a95df6a3ded078400451ac163cac6ec20f0ca912c741ae7427d6fca84175d
    size: 91272
    from: [BSDS500/data/images/val/12084.jpg]
  images/12084.human.npz:
    sha256: 70b0094f7de3ccf299524f4739edb5982e343eba9168b13eb1d945c6d651b94a
    size: 14898
    from: [BSDS500/data/groundTruth/val/12084.mat]
    convert: numbers.convert_segmentations
  images/14037.jpg:
    sha256: 5cbff02cd015ece351725d5f89a880d6a70f71f383b412c81071c66546ce5076
    size: 46483
    from: [BSDS500/data/images/val/14037.jpg]
  images/14037.human.npz:
    sha256: 3727117fd3eace1019d34514471f4d5ceba3e3f97b95719f2c708048b7691ea1
    size: 13923
    from: [BSDS500/data/groundTruth/val/14037.mat]
    convert: numbers.convert_segmentations
  images/147091.jpg:
    sha256: 208f65955ad60894070a3b768ea7f241c87a3919cfc00ecae9ecf2c51220c791
    size: 74269
    from: [BSDS500/data/images/val/147091.jpg]
  images/147091.human.npz:
    sha256: 67bc78547074df4864a772042dcfd68615ddd72462fd54b4380f371b21e097c8
    size: 16123
    from: [BSDS500/data/groundTruth/val/147091.mat]
    convert: numbers.convert_segmentations
  images/148026.jpg:
    sha256: 270c2f11ddb596713ebdcbec5c69031a6df97f18cc9d8c5b26cf96a3ef74102c
    size: 104836
    from: [BSDS500/data/images/val/148026.jpg]
  images/148026.human.npz:
    sha256: ce0cf2c44be013fa3e6bc246d63a58a36e05cd54499394c31ccfaeb3ef688836
    size: 15122
    from: [BSDS500/data/groundTruth/val/148026.mat]
    convert: numbers.convert_segmentations
  images/148089.jpg:
    sha256: d48e9934d24f6c96fcefa9db9b821a4803529786f50a088c78420454f597006f
    size: 96491
    from: [BSDS500/data/images/val/148089.jpg]
  images/148089.human.npz:
    sha256: 43f6506d30267f8e84d8e84cde92a22ab1ae0684b423d626a941cef83400ad3a
    size: 19729
    from: [BSDS500/data/groundTruth/val/148089.mat]
    convert: numbers.convert_segmentations
  images/167083.jpg:
    sha256: 0f09dd34a9d48f8650d1912cb4c4d1e90d33dd559223a27985cf6d6eda75ebe1
    size: 108409
    from: [BSDS500/data/images/val/167083.jpg]
  images/167083.human.npz:
    sha256: 19c2ba7af178f145e5c3032eadbbaa7c9903b9719c3671e7c5936338884d4a49
    size: 16427
    from: [BSDS500/data/groundTruth/val/167083.mat]
    convert: numbers.convert_segmentations
  images/210088.jpg:
    sha256: a9f75c4315a16c10abadff1fc7f4b409b173ba6326e95e821ef5a41c02639f30
    size: 60955
    from: [BSDS500/data/images/val/210088.jpg]
  images/210088.human.npz:
    sha256: 0a6f9e8f8e9519009942f1965dbc8f7e2f1e6fa3ade5ab7974c4b8c763e23f5e
    size: 9452
    from: [BSDS500/data/groundTruth/val/210088.mat]
    convert: numbers.convert_segmentations
  images/219090.jpg:
    sha256: 1f3f81c986fdca765d654d0ad05c6f7d68a0412ee4178bdfa0491558c03d6202
    size: 66534
    from: [BSDS500/data/images/val/219090.jpg]
  images/219090.human.npz:
    sha256: afbddf23b3754dd93c6c15d9d3dd684a7c531d1dc0c346b74b01e04069b6f5f5
    size: 13172
    from: [BSDS500/data/groundTruth/val/219090.mat]
    convert: numbers.convert_segmentations
  images/223061.jpg:
    sha256: 0246cf68cc5dba8185e0da2d5df04b90bee7b3f2ed85ab106913b929d115c139
    size: 82108
    from: [BSDS500/data/images/val/223061.jpg]
  images/223061.human.npz:
    sha256: cbd3cdb15edb2999f0ba720dc26ac5e76297aeafbac593bad09f2e47faf32485
    size: 17987
    from: [BSDS500/data/groundTruth/val/223061.mat]
    convert: numbers.convert_segmentations
  images/236037.jpg:
    sha256: b2698ff2e33f683f2666fdc786ad46eab070922df51c9026767744722ea06851
    size: 93729
    from: [BSDS500/data/images/val/236037.jpg]
  images/236037.human.npz:
    sha256: cee9450df0f38ece288612467466417d590500b5cfe42da773886c9c2423ff38
    size: 18351
    from: [BSDS500/data/groundTruth/val/236037.mat]
    convert: numbers.convert_segmentations
  images/24077.jpg:
    sha256: d1a4b952de4b1b130f82675757f40fbe22fd71c4e4eb454ffa0b1d9f89bdec63
    size: 76548
    from: [BSDS500/data/images/val/24077.jpg]
  images/24077.human.npz:
    sha256: ea131f59ceb702ae1b4899a00d3233f01dcf8e2697ab84dd24d124582302333a
    size: 23261
    from: [BSDS500/data/groundTruth/val/24077.mat]
    convert: numbers.convert_segmentations
  images/291000.jpg:
    sha256: 1e3b80ec6631fa47a7357cb67d8e6235ca843839eff7f06e4c283ea7befcfb05
    size: 126011
    from: [BSDS500/data/images/val/291000.jpg]
  images/291000.human.npz:
    sha256: 5d7fcc3f6b860fcd380ea6e48a7dbfa6ad0d1c3515041d816f5dcfb1c3fab3de
    size: 16278
    from: [BSDS500/data/groundTruth/val/291000.mat]
    convert: numbers.convert_segmentations
  images/302008.jpg:
    sha256: f8935ab579adfe9d1a71282a025bc25a81ec4e7b6b0468fa1d1ec913f6643fe4
    size: 46424
    from: [BSDS500/data/images/val/302008.jpg]
  images/302008.human.npz:
    sha256: a405b95e0a667108ae981e048b30246b4e4c85e43990e357a84006b60a2409d2
    size: 20082
    from: [BSDS500/data/groundTruth/val/302008.mat]
    convert: numbers.convert_segmentations
  images/304034.jpg:
    sha256: 4d529bb81d75bf03f52d969c90cc145a152ea76e878c5833d537df28a62eb7dc
    size: 94784
    from: [BSDS500/data/images/val/304034.jpg]
  images/304034.human.npz:
    sha256: 86b620b1e25182b323258c3ab5d51ca02aae9ac5862215563d81b7765be285c2
    size: 9683
    from: [BSDS500/data/groundTruth/val/304034.mat]
    convert: numbers.convert_segmentations
  images/306005.jpg:
    sha256: 27d7bee0b32e7a458c982d2009e81ef06111bd5716204ea6522cd4a95cdefea0
    size: 74767
    from: [BSDS500/data/images/val/306005.jpg]
  images/306005.human.npz:
    sha256: 07dcbf51e0aae71cf8e81b69db36e8d5e4851d2980aef92ca29b2b6397412d67
    size: 18196
    from: [BSDS500/data/groundTruth/val/306005.mat]
    convert: numbers.convert_segmentations
  images/33039.jpg:
    sha256: 9a54f363c4abc7be52b638724d06ce8cce372e6ebd9e5f48833d73fa1ea2a9ee
    size: 115454
    from: [BSDS500/data/images/val/33039.jpg]
  images/33039.human.npz:
    sha256: ef77dcaf249ee8662331b6757412a6a4fb90fe39f98f7d68f045b1e486b7375f
    size: 16069
    from: [BSDS500/data/groundTruth/val/33039.mat]
    convert: numbers.convert_segmentations
  images/41069.jpg:
    sha256: e440f8eca36a7e503e1f2e5bf4fd4a17d9fbf092cf490e7940c2d02ad90713d2
    size: 100387
    from: [BSDS500/data/images/val/41069.jpg]
  images/41069.human.npz:
    sha256: 2d7f9908e3a9fa000b57b2ec40c0a52e8a0e1aa20c39b320be39cc73df53edbe
    size: 11095
    from: [BSDS500/data/groundTruth/val/41069.mat]
    convert: numbers.convert_segmentations
  images/43074.jpg:
    sha256: b1284bc51ace9a8dc849ac4d63c377e3480627c6982fa3c7a794ad31c46ad2bd
    size: 56383
    from: [BSDS500/data/images/val/43074.jpg]
  images/43074.human.npz:
    sha256: 4c71ceddd115ee2327fb1e3e059a1d431b700101b569c16f51c0502bfd3081b7
    size: 10872
    from: [BSDS500/data/groundTruth/val/43074.mat]
    convert: numbers.convert_segmentations
  images/65033.jpg:
    sha256: 7971752b0552d3f8df80cf83656d8f1b10fabefe4cfd1fb5434a97b784b23bff
    size: 96558
    from: [BSDS500/data/images/val/65033.jpg]
  images/65033.human.npz:
    sha256: 33f63a8e63c3c70a1b84ed97f9004e5a59496880f078b5f31614a4644fd2949a
    size: 25632
    from: [BSDS500/data/groundTruth/val/65033.mat]
    convert: numbers.convert_segmentations
  images/69015.jpg:
    sha256: 11ee0b6169a765f20df6126e542deeec1b5e0cac2fa45894cc4990b1358a6248
    size: 66924
    from: [BSDS500/data/images/val/69015.jpg]
  images/69015.human.npz:
    sha256: d22bfa4776f86b0cc41f50454bdaf2829bf038b45ca2b40f8f2c26d41179eef5
    size: 35351
    from: [BSDS500/data/groundTruth/val/69015.mat]
    convert: numbers.convert_segmentations
  images/69040.jpg:
    sha256: fa2492dcdd305967280ea566f2fd2edf21c60104edc0407c2d8aba75fffb4e05
    size: 87327
    from: [BSDS500/data/images/val/69040.jpg]
  images/69040.human.npz:
    sha256: 7d1f1804feac1147f9c787b3f07786ba6a2ebc944402ebda75f014f7692c1099
    size: 14469
    from: [BSDS500/data/groundTruth/val/69040.mat]
    convert: numbers.convert_segmentations
  images/86000.jpg:
    sha256: 216fca8c3f045c3161e2053a7e85923c874f64e662b4c929d73afdb1c0cd4cbe
    size: 75759
    from: [BSDS500/data/images/val/86000.jpg]
  images/86000.human.npz:
    sha256: dcf6019bdedcdc52d489c26b2f9b09c0237c5ff435ba837ddc489078611bffab
    size: 20425
    from: [BSDS500/data/groundTruth/val/86000.mat]
    convert: numbers.convert_segmentations
  images/87046.jpg:
    sha256: 166d637f2602865b43c7f98926056172fc8df29d1daff62af96d80feabd43980
    size: 78536
    from: [BSDS500/data/images/val/87046.jpg]
  images/87046.human.npz:
    sha256: dc97167a3b1d0b662c87bf61b5e1df636099b61a51a39c5a17cd2a2b3ce85224
    size: 17707
    from: [BSDS500/data/groundTruth/val/87046.mat]
    convert: numbers.convert_segmentations
