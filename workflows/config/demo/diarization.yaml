diarization:
  meetings:
    inputs: [../../../data/diarization/*.flac]
    references: [../../../data/diarization/*.rttm]
    # The default front end is more accurate, but downloads two networks.
    front_end: mfcc
    # MFCCs alone take the two men in ami_dev for one. The baselines are told this too.
    min_speakers: 2
