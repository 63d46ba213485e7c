title: A mock sales call between two people
credit: gong-io (2019), with the transcript published beside it.
licence: BSD-3-Clause, the licence of the repository.
conversion: The audio is unchanged. A speaker's words less than 0.5 s apart are joined into turns.

sources:
  - github: gong-io/gecko
    commit: 53abc715b74b51d743b92ff5ddd537435bc6d7af
    originals:
      samples/demo.mp3: 840a01648a4087cd52846f0da64f07eb158c1c9a4382aa703b864fb5949bd2f7
      samples/demo.json: 9da16b4dc20a30e2db92fd6db5fcbc9e8399e2e4fe73a8b7a2d937f3d234adb3

files:
  diarization/call_gecko.mp3:
    sha256: 840a01648a4087cd52846f0da64f07eb158c1c9a4382aa703b864fb5949bd2f7
    size: 3413596
    from: [samples/demo.mp3]
  diarization/call_gecko.rttm:
    sha256: d536a7c89714617fca84edb9506d21316fadbbe1205e0b4f528902abfe9bf386
    size: 8326
    from: [samples/demo.json]
    convert: speech.convert_transcript
    with: {name: call_gecko, longest_pause: 0.5}
