title: Excerpts of the AMI Meeting Corpus
credit: >-
  Carletta et al. (2005); turns by AMI's transcribers. The x-vectors and their PLDA model are by
  Brno University of Technology.
licence: CC BY 4.0; the x-vectors and their model Apache-2.0.
conversion: >-
  WAV to 16-bit FLAC. Clips that share speakers are joined end to end, and their turns shifted. The
  x-vectors are also moved to the PLDA space.

sources:
  - github: pyannote/pyannote-audio
    commit: b749285c5cdd4636b2edc7f766f1352c8dde9369
    originals:
      tests/data/dev00.wav: 187386cda67317574da5b30068a8b853e52cc6df0d13abfec381912dfa9e7461
      tests/data/dev01.wav: 13834217e1bd46a581af1b8040018bfba1e65ce1e0b9ee46cdcefa9334b9ddea
      tests/data/debug.development.rttm: 9667a672072f7d0ad5b647cfaed987d8c52209a4e1ddc252fed06d0b955e7aeb
      tests/data/trñ00.wav: 2b0ac2846b90199cf0fdaef0c38c26e965651f2fee29e7af13a30a5b84218142
      tests/data/trn01.wav: b5e8d91105604d25cb05cc3840d015d88bd6689a2acba35506dd0d7dcb00668a
      tests/data/trn02.wav: 2e4ce968332e68cac5ed74cd00f96b63ed6c034667583be34a32a7c2aa260803
      tests/data/trn03.wav: d12d132a6d4788f85efaa8e18563e575746e6a6fcc928e919c7c0e6a3e0238b2
      tests/data/debug.train.rttm: 972ee04414fc7644f26eabe1909d6a0f6a3fa57ab840719ec0112d26f3a957d5
      tests/data/trn04.wav: afa4bd13ee05be34953beb594d0d755ba83284c5a742ae27e388952d41c4d0f1
      tests/data/trn05.wav: ec694aa5c9eea7453263eaf90d38ed921c1b6f8cc4f52897d9a4457a504d668d
      tests/data/trn07.wav: 77628cd91dcc27c61f9b709e670f003cb860d597fda56e7ccb0ccbbc42d5a26f
      tests/data/trn08.wav: a7d3397e82cb1025307f08b0fe8459a9d43fe61f3d9ce674f17819c7450bfac5
  - github: pasrom/meeting-transcriber
    commit: 170e04bcda5563cc51ef6e1b1ba10a11ff6ebb29
    originals:
      app/MeetingTranscriber/Tests/Fixtures/quality/four_speakers_en_ami.wav: 50501ed96f0b837480ece0621a8ce40345c05a8ccbe8e8c20d72717530295ae6
  - github: pyannote/AMI-diarization-setup
    commit: 5182c80724f7a21d06aad4f373f2ae6d1da9d8ea
    originals:
      only_words/rttms/test/ES2004a.rttm: 9869c6146c2fd9595403edb36c2caeda65c12ffa2c0af4ce48d6814b673fd5a9
  - github: pyannote/pyannote-audio
    commit: c6057f08fc24bcded882abe5c73e22adec45c3fb
    originals:
      tutorials/assets/seriously/mixture.wav: 74c3049c40d2d5e1be630a8b71dffc1495908633ba9c4db7006002f0fb6499ed
      tutorials/assets/seriously/mixture.rttm: 8988294af78330cc4bc3221e59fab6d97fb7c1ceea2ea9e4e83a251347839f55
  - github: BUTSpeechFIT/VBx
    commit: 57466e6e245d5cdfe2e88ee6503702ace3ffdd03
    originals:
      exp/ES2005a.ark: 2c7c99e9b0c05d542d131fb9758f597a72c0526f9702027480c23556a5f0245d
      exp/ES2005a.seg: 72be12f8c79cc4d9b5cc3d93e37b59b73e7df96f5266f3ca1c28659c85b3acba
      VBx/models/ResNet101_16kHz/plda: 3493bca737adcd751ce636690cf4c642a6bcb002f4670d1ef5a791118d84fd28
      VBx/models/ResNet101_16kHz/transform.h5: 8603dfbc4f51eefab985db6a74e6983b42dcd9eaa4bb0d78f6faa24d4c9443c4
      example/rttm/ES2005a.rttm: 0f77adf1dc7a241256184234453b7872fcd3ffec2d8b74a6c17ee4eb4ab89b75

files:
  diarization/ami_dev00_01.flac:
    sha256: 2df25fe54a13d8972db1070fbbde5248917d709f44fab10169cf98edb9e39db2
    size: 546456
    from: [tests/data/dev00.wav, tests/data/dev01.wav]
    convert: speech.join_audio
    with: {seconds: 30}
  diarization/ami_dev00_01.rttm:
    sha256: 845375820925bd14dc3fbbb5a38b2e74be3c85a2c9db4f2e3b21ddd4f6f7c71c
    size: 1071
    from: [tests/data/debug.development.rttm]
    convert: speech.join_turns
    with: {name: ami_dev00_01, clips: [dev00, dev01], seconds: 30}
  diarization/ami_trn00_03.flac:
    sha256: 4150c0a575e9e565f0b5ef35d1a2689cd2434ed0d1402267753ff2b1b27b436f
    size: 1187362
    from: [tests/data/trñ00.wav, tests/data/trn01.wav, tests/data/trn02.wav, tests/data/trn03.wav]
    convert: speech.join_audio
    with: {seconds: 30}
  diarization/ami_trn00_03.rttm:
    sha256: 1b2ef7fd74066771e1b5f5c02344c0715eaf3ef1333964bf9ff281f08fa99cb2
    size: 1447
    from: [tests/data/debug.train.rttm]
    convert: speech.join_turns
    with: {name: ami_trn00_03, clips: [trn00, trn01, trn02, trn03], seconds: 30}
  diarization/ami_trn04.flac:
    sha256: f6e5d714d66dfd61ea062a255bb3f6ce7261dd7406ad1092ca1105846fe94275
    size: 278525
    from: [tests/data/trn04.wav]
    convert: speech.join_audio
    with: {seconds: 30}
  diarization/ami_trn04.rttm:
    sha256: 51693064ffb510b233a11ba0381a58b458bfb3e818b1219c28f423c256f3c1b1
    size: 420
    from: [tests/data/debug.train.rttm]
    convert: speech.join_turns
    with: {name: ami_trn04, clips: [trn04], seconds: 30}
  diarization/ami_trn05.flac:
    sha256: 5a8f53d6debc0f52cb14737597eb98b9f501adc8ba8922e1c31a8f095dfa7809
    size: 306649
    from: [tests/data/trn05.wav]
    convert: speech.join_audio
    with: {seconds: 30}
  diarization/ami_trn05.rttm:
    sha256: 452f4cea257537e542760415c6673f808d0f04eafda08366b62d127167501825
    size: 415
    from: [tests/data/debug.train.rttm]
    convert: speech.join_turns
    with: {name: ami_trn05, clips: [trn05], seconds: 30}
  diarization/ami_trn07_08.flac:
    sha256: 1849ef7802aff4b79a276fbcadfc32bcfb789d7563e09618fdd01c5350d80dc5
    size: 591967
    from: [tests/data/trn07.wav, tests/data/trn08.wav]
    convert: speech.join_audio
    with: {seconds: 30}
  diarization/ami_trn07_08.rttm:
    sha256: 1a1dd5bca2bdb55c4c377ccbf53237fc937949f69013cd2106abc6c4224099f5
    size: 1637
    from: [tests/data/debug.train.rttm]
    convert: speech.join_turns
    with: {name: ami_trn07_08, clips: [trn07, trn08], seconds: 30}
  diarization/ami_ES2004a_948s.flac:
    sha256: 806f4793eda678515c51a91a3b8cefa04be423296ce001eb0507457187f20721
    size: 992728
    from: [app/MeetingTranscriber/Tests/Fixtures/quality/four_speakers_en_ami.wav]
    convert: speech.join_audio
  diarization/ami_ES2004a_948s.rttm:
    sha256: 6c68982fae23cc21b30ed359ed87b5a0f43deab2be795a7b9cf6e7071423348c
    size: 2139
    from: [only_words/rttms/test/ES2004a.rttm]
    convert: speech.extract_turns
    with: {name: ami_ES2004a_948s, window: [948.019, 1041.81]}
  diarization/ami_mixture.flac:
    sha256: c2bacc64f06e5ad437ce7976c38545f8b897d22c426b054fc24ba8509c048375
    size: 811012
    from: [tutorials/assets/seriously/mixture.wav]
    convert: speech.join_audio
  diarization/ami_mixture.rttm:
    sha256: adff2389ab18ad6c941120209c6688ccd7dd88adfd7e518b55b011d1b0c4c8ad
    size: 1052
    from: [tutorials/assets/seriously/mixture.rttm]
    convert: speech.extract_turns
    with: {name: ami_mixture}
  diarization/ami_ES2005a_xvectors.npz:
    sha256: c4a6c193ad723b32cb62674b65a4f691ee79ef0c6cbd7dbfc3aed41592637317
    size: 1468846
    from:
      - exp/ES2005a.ark
      - exp/ES2005a.seg
      - VBx/models/ResNet101_16kHz/plda
      - VBx/models/ResNet101_16kHz/transform.h5
    convert: speech.convert_xvectors
  diarization/ami_ES2005a_xvectors.rttm:
    sha256: 3acba1c9efd283613bc4bee19f9e464c6ef50ddbc8da6060babb2a8d3f058ff4
    size: 6526
    from: [example/rttm/ES2005a.rttm]
    convert: speech.extract_turns
    with: {name: ami_ES2005a_xvectors}
