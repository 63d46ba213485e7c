"""Readers and writers."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError, collect_notes
from bnp_apps.diarization import metrics, spectra
from bnp_apps.diarization.analysis import FrameAnalysis, run_analyses
from bnp_apps.diarization.audio import SAMPLE_RATE, AudioReader
from bnp_apps.diarization.embeddings_file import read_embeddings
from bnp_apps.diarization.recording import Turns
from bnp_apps.diarization.references import (
    Span,
    build_reference,
    find_references,
    read_rttm,
    read_uem,
)
from bnp_apps.diarization.turns import build_turn_columns, read_turns, write_turns

LINE = "SPEAKER {} 1 {} 2.00 <NA> <NA> {} <NA> <NA>\n"


def generate_tone(rate, seconds=2):
    return 0.3 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)


def assert_is_the_tone(path):
    samples = np.concatenate(list(AudioReader(path)))
    assert len(samples) == pytest.approx(2 * SAMPLE_RATE, rel=0.05)
    assert np.abs(np.fft.rfft(samples[:SAMPLE_RATE])).argmax() == 440 and samples.std() > 0.15


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [("wav", 8000, 1), ("flac", 96_000, 6), ("mp3", 44_100, 2), ("ogg", 22_050, 1)],
)
def test_any_format_rate_and_channel_count(tmp_path, suffix, rate, channels):
    soundfile.write(tmp_path / f"a.{suffix}", np.tile(generate_tone(rate), (channels, 1)).T, rate)
    assert_is_the_tone(tmp_path / f"a.{suffix}")


def test_channels_of_opposite_polarity_do_not_cancel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.outer(generate_tone(SAMPLE_RATE), [1, -1]), SAMPLE_RATE)
    assert_is_the_tone(tmp_path / "a.wav")


def write_container(path, streams, codec="aac", languages=(), video=False):
    """Each stream is a list of (start in seconds, channels × samples)."""
    with av.open(f"file:{path}", "w") as container:
        layout = "mono" if len(streams[0][0][1]) == 1 else "stereo"
        encoders = [container.add_stream(codec, SAMPLE_RATE, layout=layout) for _ in streams]
        for encoder, language in zip(encoders, languages):
            encoder.metadata["language"] = language
        if video:
            encoder = container.add_stream("mpeg4", 1, width=16, height=16)
            container.mux(encoder.encode(av.VideoFrame(16, 16, "yuv420p")) + encoder.encode())
        for encoder, pieces in zip(encoders, streams):
            for start, samples in pieces:
                frame = av.AudioFrame.from_ndarray(np.array(samples, "f4"), "fltp", layout)
                frame.sample_rate, frame.pts = SAMPLE_RATE, int(start * SAMPLE_RATE)
                container.mux(encoder.encode(frame))
            container.mux(encoder.encode())


def measure_levels(path):
    """Whether each half second is loud."""
    samples = np.concatenate(list(AudioReader(path)))
    return (samples[: len(samples) // 8000 * 8000].reshape(-1, 8000).std(axis=1) > 0.09).tolist()


def test_compressed_channels_of_opposite_polarity_do_not_cancel(tmp_path):
    write_container(tmp_path / "-a: b.m4a", [[(0, np.outer([1, -1], generate_tone(SAMPLE_RATE)))]])
    assert_is_the_tone(tmp_path / "-a: b.m4a")


def test_audio_is_placed_on_the_timeline_of_the_video(tmp_path):
    tone = generate_tone(SAMPLE_RATE, 1)[None]
    write_container(tmp_path / "a.mkv", [[(1, tone), (3, tone)]], "pcm_f32le", video=True)
    assert measure_levels(tmp_path / "a.mkv")[:7] == [0, 0, 1, 1, 0, 0, 1]


def test_every_audio_stream_is_read_unless_it_is_a_dub(tmp_path):
    tone = generate_tone(SAMPLE_RATE, 1)[None]
    streams = [[(0, tone)], [(2, tone)]]
    write_container(tmp_path / "a.mkv", streams, "pcm_f32le")
    assert measure_levels(tmp_path / "a.mkv")[:5] == [1, 1, 0, 0, 1]
    write_container(tmp_path / "b.mkv", streams, "pcm_f32le", ["eng", "fra"])
    with collect_notes() as notes:
        assert measure_levels(tmp_path / "b.mkv") == [1, 1]
    assert "streams [1]" in notes[0]


@pytest.mark.parametrize(
    ("suffix", "second_rate"), [("mp3", 16_000), ("mp3", 44_100), ("ogg", 16_000)]
)
def test_joined_files_are_read_to_the_end(tmp_path, suffix, second_rate):
    path, contents = tmp_path / f"a.{suffix}", b""
    for rate in (16_000, second_rate):
        soundfile.write(path, generate_tone(rate, 3), rate)
        contents += path.read_bytes()
    path.write_bytes(contents)
    assert sum(measure_levels(path)) == pytest.approx(12, abs=1)


def test_a_variable_bitrate_mp3_without_a_header_is_read_to_the_end(tmp_path):
    samples = np.r_[np.random.default_rng(0).normal(0, 0.3, 22_050), generate_tone(44_100, 9)]
    soundfile.write(tmp_path / "a.mp3", samples, 44_100, bitrate_mode="VARIABLE")
    contents = (tmp_path / "a.mp3").read_bytes()
    assert b"Xing" in contents
    (tmp_path / "a.mp3").write_bytes(contents.replace(b"Xing", bytes(4)))
    assert sum(measure_levels(tmp_path / "a.mp3")) == 19


def test_noscore_regions_are_not_scored(tmp_path):
    (tmp_path / "a.rttm").write_text(LINE.format("a", 0, "Ann") + "NOSCORE a 1 1 5 <NA> <NA> <NA>")
    spans, turns = read_rttm(tmp_path / "a.rttm")["a"], build_reference([Span(0, 7, "x")]).turns
    assert metrics.score_turns(turns, build_reference(spans)).full == (0, 1, 0, 1)
    assert metrics.score_turns(turns, build_reference(spans, [Span(0.5, 4)])).full == (0, 0, 0, 0.5)
    assert metrics.score_turns(turns, build_reference(spans, [Span(2, 4)])).full == (0, 0, 0, 0)


def test_bad_audio_is_refused_or_noted(tmp_path):
    path = tmp_path / "a.wav"
    for contents in (b"", b"a letter, not a sound"):
        path.write_bytes(contents)
        with pytest.raises(InputError, match=r"a\.wav"):
            list(AudioReader(path))
    for samples, cause in (([], "no audio"), ([0, np.nan], "not finite")):
        soundfile.write(path, samples, SAMPLE_RATE, "FLOAT")
        with pytest.raises(InputError, match=cause):
            list(AudioReader(path))
    soundfile.write(path, generate_tone(SAMPLE_RATE), SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[:20_000])
    with collect_notes() as notes:
        audio = AudioReader(path)
        assert len(list(audio)) == len(list(audio))
    assert len(notes) == 1 and "truncated" in notes[0]


@given(st.lists(st.integers(0, 30), min_size=1), st.integers(1, 9), st.integers(0, 9))
def test_windows_do_not_depend_on_the_blocks_or_the_batches(sizes, hop, extra):
    signal, width = np.arange(1, sum(sizes) + 2, dtype=np.float32), hop + extra
    analyses = [FrameAnalysis(np.array, width, hop, batch) for batch in (1, 3)]
    windows, batched = run_analyses(np.split(signal, np.cumsum(sizes)), analyses, threads=2)
    assert np.array_equal(windows, batched)
    padded = np.pad(signal, (0, width))
    assert windows.tolist() == [padded[i * hop :][:width].tolist() for i in range(len(windows))]
    assert signal[-1] in windows[-1] and signal[-1] not in windows[:-1]


def test_spectra_are_librosa_s():
    """The expected values come from librosa 0.11, which takes too long to compile here."""
    signal = np.random.default_rng(0).normal(size=SAMPLE_RATE).astype(np.float32)
    # power = melspectrogram(y=signal, sr=16000, n_fft=400, hop_length=160, n_mels=40)
    power, filterbank = run_analyses(
        [signal], [spectra.build_mel_analysis(), spectra.build_kaldi_analysis()], 1
    )
    assert power[[0, 50, 99], [0, 20, 39]] == pytest.approx([1.85446, 1.57804, 3.76167], rel=1e-4)
    # mfcc(S=power_to_db(power, top_db=None), n_mfcc=20)[1:]
    assert spectra.compute_cepstra(power)[50, [0, 9, 18]] == pytest.approx(
        [-1.5146, 1.8008, 3.2568], abs=1e-3
    )
    # From kaldi-native-fbank: 80 bins, a Hamming window, no dither, and 200 zeros put first.
    energies = filterbank[50, [0, 40, 79]]
    assert energies == pytest.approx([18.8597, 26.3915, 29.2385], abs=1e-3)


@given(
    st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 10**5), st.integers(0, 200))),
    st.sampled_from(["call", "a b", "=é{1}'"]),
)
def test_written_turns_read_back(tmp_path_factory, rows, name):
    directory = tmp_path_factory.mktemp("turns")
    start, length, speaker = np.array(rows, int).reshape(-1, 3).T
    turns = Turns(start / 1000, (start + length) / 1000, speaker, np.full(len(rows), 0.75))
    names = [f"speaker_{number + 1}" for number in range(201)]
    write_turns(directory, name, build_turn_columns(turns, names))
    assert np.allclose(read_turns(directory, name, names), turns)
    spans = [
        span
        for recording_spans in read_rttm(directory / f"{name}.rttm").values()
        for span in recording_spans
    ]
    labels = [
        row.split("\t") for row in (directory / f"{name}.labels.txt").read_text().splitlines()
    ]
    for read in (spans, labels):
        assert [float(row[1]) for row in read] == pytest.approx(turns.end)
        assert [row[2] for row in read] == [f"speaker_{number + 1}" for number in speaker]


@given(st.lists(st.sampled_from(["SPEAKER", "a", "1", "2,5", "-1", "nan", "1e999", ";;", "\n"])))
def test_any_text_gives_valid_spans_or_a_refusal(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("spans") / "a.txt"
    path.write_text(" ".join(words))
    for reader in (read_rttm, read_uem):
        try:
            spans = [span for recording_spans in reader(path).values() for span in recording_spans]
        except InputError as error:
            assert "a.txt" in str(error)
        else:
            assert all(0 <= span.start <= span.end < np.inf for span in spans)


def test_rttm_as_people_save_it(tmp_path):
    text = "\ufeff;; notes\r\n\r\nspeaker\ta\t1\t1,5\t2\t<NA>\t<NA>\tAnn Lee\t<NA>\t<NA>"
    (tmp_path / "a.rttm").write_text(text, "utf-8")
    assert read_rttm(tmp_path / "a.rttm") == {"a": [Span(1.5, 3.5, "Ann Lee")]}


def test_references_are_matched_by_file_name_or_by_line(tmp_path):
    texts = {
        "one.rttm": LINE.format("other_name", 1, "Ann"),
        "all.rttm": LINE.format("my_call", 2, "Bo") + LINE.format("unused", 3, "Cy"),
        "all.uem": "my_call 1 0 3\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    inputs = [Input(name, Path(f"{name}.wav")) for name in ("one", "my call", "three")]
    results = find_references(inputs, [Input(name, tmp_path / name) for name in texts], "utf-8")
    assert {name: reference.names for name, reference in results.items()} == {
        "one": ["Ann"],
        "my call": ["Bo"],
    }
    assert results["my call"].regions == [Span(0, 3)] and not results["one"].regions


def test_errors_worked_by_hand():
    spans = [Span(0, 10, "a"), Span(8, 14, "b")]
    hypothesis = build_reference([Span(1, 11, "x"), Span(11, 16, "y")]).turns
    lenient, full = metrics.score_turns(hypothesis, build_reference(spans))
    assert full == pytest.approx((3, 2, 1, 16))
    assert lenient == pytest.approx((0.75, 1.75, 0.75, 11))
    assert metrics.score_turns(hypothesis, build_reference(spans, [Span(0, 5)])).full.percent == 20
    assert np.allclose(
        metrics.compute_correct_seconds(hypothesis, build_reference(spans)), [[10, 5], [9, 3]]
    )


@pytest.mark.parametrize("seed", range(12))
def test_errors_are_those_of_pyannote(seed):
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    rng = np.random.default_rng(seed)
    sides, annotations = [], []
    for count in (12, 2 * seed):
        starts, lengths = rng.uniform(0, 60, count), rng.exponential(4, count)
        sides.append([Span(a, a + b, str(rng.integers(4))) for a, b in zip(starts, lengths)])
        annotations.append(Annotation())
        for track, span in enumerate(sides[-1]):
            annotations[-1][Segment(*span[:2]), track] = span.speaker
    regions = [Span(5, 20), Span(15, 30), Span(40, 70)] if seed % 2 else []
    results = metrics.score_turns(
        build_reference(sides[1]).turns, build_reference(sides[0], regions)
    )
    uem = Timeline([Segment(*span[:2]) for span in regions or [Span(0, 200)]]).support()
    for errors, lenient in zip(results, (True, False)):
        metric = DiarizationErrorRate(collar=0.5 * lenient, skip_overlap=lenient)
        parts = metric(*annotations, uem=uem, detailed=True)
        names = ("missed detection", "false alarm", "confusion", "total")
        assert errors == pytest.approx([parts[name] for name in names], abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(1, 300)), min_size=1))
def test_steps_cover_just_the_embeddings_windows(tmp_path_factory, spans):
    path = tmp_path_factory.mktemp("vectors") / "a.npz"
    start, length = np.array(spans).T
    np.savez(
        path, embeddings=np.ones((len(spans), 2)), start=start / 100, end=(start + length) / 100
    )
    steps, windows, _ = read_embeddings(path)
    covered = {tick for first, size in spans for tick in range(first, first + size)}
    assert steps.durations.sum() == pytest.approx(len(covered) / 100)
    assert (steps.start[windows.first] <= np.sort(start) / 100 + 1e-9).all()
    assert (windows.first < windows.end).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"embeddings": np.full((2, 3), np.nan)}, "finite"),
        ({"embeddings": np.ones(2)}, "shape"),
        ({"end": [1, 1]}, "window 1 runs"),
        ({"start": np.array([None, None])}, "not a valid"),
    ],
)
def test_bad_embeddings_are_refused(tmp_path, changes, cause):
    arrays = {"embeddings": np.ones((2, 3)), "start": [0, 1], "end": [1, 2]}
    np.savez(tmp_path / "a.npz", **arrays | changes)
    with pytest.raises(InputError, match=cause):
        read_embeddings(tmp_path / "a.npz")
