import json
from pathlib import Path

import numpy as np
import pytest

from bnp_apps.common.messages import InputError, collect_notes
from bnp_apps.diarization import transcripts
from bnp_apps.diarization.settings import FinishSettings

TURNS = {"start": np.array([0.0, 2.0]), "end": np.array([2.0, 5.0]), "speaker": ["Ann <A>", "Bo"]}
SRT = "1\n00:00:00,000 --> 00:00:01,900\n<i>a < b</i>\n42\n\n2\n00:00:06,000 --> 00:00:07,5\nlate\n"
VTT = """WEBVTT

NOTE a comment

intro
00:00.000 --> 00:01.900 align:start
<v Someone>a &lt; b</v>
42

00:00:06.000 --> 00:00:07.500
late
"""


def label_transcript(path, text):
    path.write_text(text, "utf-8")
    transcript = transcripts.read_transcript(path, "utf-8")
    transcripts.assign_speakers(transcript, TURNS, path)
    transcripts.write_transcript(path.parent, "out", transcript)
    return json.loads((path.parent / "out.transcript.json").read_bytes())["segments"]


@pytest.mark.parametrize("layout", ["whisper", "whisperx", "api"])
def test_a_segment_is_split_where_the_speaker_changes(tmp_path, layout):
    space = " " * (layout == "whisper")
    words = [{"word": space + text, "start": t, "end": t + 0.9} for t, text in enumerate("abcd")]
    if layout == "whisperx":
        words[3] = {"word": "d"}
    segment = {"id": 0, "start": 0, "end": 4, "text": " a b c d"}
    document = {"segments": [segment]}
    (document if layout == "api" else segment)["words"] = words
    segments = label_transcript(tmp_path / "a.json", json.dumps(document))
    actual = [(s["id"], s["start"], s["text"].strip(), s["speaker"]) for s in segments]
    assert actual == [(0, 0, "a b", "Ann <A>"), (1, 2, "c d", "Bo")]
    assert all(word["speaker"] == s["speaker"] for s in segments for word in s["words"])


@pytest.mark.parametrize(
    ("suffix", "text"), [("srt", SRT), ("vtt", VTT), ("srt", "\ufeff" + SRT.replace("\n", "\r\n"))]
)
def test_each_cue_gets_the_overlapping_or_nearest_speaker(tmp_path, suffix, text):
    assert label_transcript(tmp_path / f"a.{suffix}", text) == [
        {"start": 0, "end": 1.9, "text": "a < b 42", "speaker": "Ann <A>"},
        {"start": 6, "end": 7.5, "text": "late", "speaker": "Bo"},
    ]
    assert "<v Ann &lt;A&gt;>a &lt; b 42\n" in (tmp_path / "out.transcript.vtt").read_text()
    srt = (tmp_path / "out.transcript.srt").read_text()
    assert srt.endswith("2\n00:00:06,000 --> 00:00:07,500\n[Bo]: late\n\n")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "{", "line 1"),
        ("a.json", '{"text": "a"}', "no list of segments"),
        ("a.json", '[{"start": "0", "end": 1, "text": ""}]', "segment 1"),
        ("a.json", '[{"start": 0, "end": 1, "text": "", "words": [3]}]', "not a word"),
        ("a.srt", "1\n00:00 -> 00:01\na", "line 2"),
        ("a.srt", "plain text", "no subtitle cues"),
    ],
)
def test_invalid_transcripts_are_refused(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        label_transcript(tmp_path / name, text)


def test_transcripts_are_matched_by_name_and_json_is_preferred(tmp_path):
    for name in ("a.srt", "a.json", "a.b.en.vtt"):
        (tmp_path / name).touch()
    with collect_notes() as notes:
        paths = transcripts.match_transcripts(
            ["a", "a.b", "c"], FinishSettings(transcripts=tmp_path)
        )
    assert {name: Path(path).name for name, path in paths.items()} == {
        "a": "a.json",
        "a.b": "a.b.en.vtt",
    }
    assert notes == ["No transcript has the name of: c."]
