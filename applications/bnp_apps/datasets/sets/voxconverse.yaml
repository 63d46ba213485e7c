title: One recording of VoxConverse
credit: Chung et al. (2020); turns from version 0.3.
licence: CC BY 4.0, for research; copyright stays with the owner of the video.
conversion: WAV to 16-bit FLAC.

sources:
  - github: JaesungHuh/SimpleDiarization
    commit: f6c89bc9da45e1ff424fffd38696e7a0291903ab
    originals:
      data/examples/abjxc.wav: cadade53326e91918b482a41ab81817fc57bbaf35f809e5d7cc20e0c19d9ab2f
  - github: joonson/voxconverse
    commit: 24bf60be297701cd7e4ef18550c6d390c1b87365
    originals:
      dev/abjxc.rttm: 13cc19d2180889b786cf0fb86b522b95902d20fae27b7384ea943c7877286f9c

files:
  diarization/vox_abjxc.flac:
    sha256: 1ee226f242a9ff8e0ce1fb4fba60a92a184335461e82e610271a45f71fcf808f
    size: 1296993
    from: [data/examples/abjxc.wav]
    convert: speech.join_audio
  diarization/vox_abjxc.rttm:
    sha256: be0580030e6fbfc2f12c12390eeb4b137231317a658ab8a235cf9865622b4ece
    size: 117
    from: [dev/abjxc.rttm]
    convert: speech.extract_turns
    with: {name: vox_abjxc}
