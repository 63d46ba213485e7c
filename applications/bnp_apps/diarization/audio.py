"""Audio of any rate and channel count, as blocks of 16 kHz samples on the file's timeline."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.timing import time_stage
from bnp_core.arrays import Floats

SAMPLE_RATE = 16_000
MAX_HOURS = 24
_MIN_SAMPLE_RATE = 4000
_BLOCK_SIZE = 2**19
# A smaller jump in the timestamps is rounding, or a codec's padding.
_MIN_GAP_SECONDS = 0.05
_REMEDY = "Check that the file is complete, or convert it to WAV or FLAC."


class AudioReader:
    """Iterating decodes the file into mono blocks. `seconds` is known after the first pass."""

    def __init__(self, path: Path) -> None:
        self.path, self.seconds = path, 0.0
        self._warnings: list[str] = []

    def __iter__(self) -> Iterator[Floats]:
        return map(_downmix, self.iterate_channels())

    def iterate_channels(self) -> Iterator[Floats]:
        """Blocks of samples × channels. Of several audio streams, each is one channel."""
        sample_count, blocks = 0, self._decode()
        while True:
            with time_stage("read"):
                if (block := next(blocks, None)) is None:
                    break
            if not -1e12 < block.min(initial=0) <= block.max(initial=0) < 1e12:
                raise InputError(self.path, "some samples are not finite", "Export it again.")
            sample_count += len(block)
            if sample_count > MAX_HOURS * 3600 * SAMPLE_RATE:
                raise InputError(self.path, f"it is over {MAX_HOURS} hours long", "Split it.")
            yield block
        if sample_count == 0:
            raise InputError(self.path, "it holds no audio", _REMEDY)
        for warning in dict.fromkeys([] if self.seconds else self._warnings):
            log_note(f"{self.path.name}: {warning}; {sample_count / SAMPLE_RATE:.1f} s were read.")
        self.seconds = sample_count / SAMPLE_RATE

    def _decode(self) -> Iterator[Floats]:
        with self.path.open("rb") as stream:
            # libsndfile stops early in joined or headerless MP3 and Ogg files.
            is_lossy = re.match(rb"OggS|ID3|\xff", stream.read(4))
            os.lseek(stream.fileno(), 0, os.SEEK_SET)
            try:
                # Given a Python file, the decoder would take the GIL for every few kilobytes.
                sound = None if is_lossy else soundfile.SoundFile(os.dup(stream.fileno()))
            except soundfile.SoundFileError:
                sound = None
            yield from self._decode_container() if sound is None else self._decode_pcm(sound)

    def _check_sample_rate(self, rate: int) -> None:
        if rate < _MIN_SAMPLE_RATE:
            cause = f"its sample rate of {rate} Hz is too low for speech"
            raise InputError(self.path, cause, f"Use at least {_MIN_SAMPLE_RATE} Hz.")

    def _decode_pcm(self, sound: soundfile.SoundFile) -> Iterator[Floats]:
        with sound:
            self._check_sample_rate(sound.samplerate)
            resampler = soxr.ResampleStream(sound.samplerate, SAMPLE_RATE, sound.channels)
            try:
                while len(block := sound.read(_BLOCK_SIZE, "float32", always_2d=True)):
                    yield resampler.resample_chunk(block)
            except soundfile.SoundFileError as error:
                raise InputError(self.path, f"the audio is corrupt ({error})", _REMEDY) from None
            yield resampler.resample_chunk(block, last=True)
            # libsndfile reports a truncated WAV file only in its log.
            has_wrong_length = re.search(r"(?m)^\s*(data|SSND) : \d+ \(should be", sound.extra_info)
            if has_wrong_length or sound.tell() < sound.frames - sound.samplerate:
                self._warnings.append("it is shorter than its header says, and may be truncated")

    def _decode_container(self) -> Iterator[Floats]:
        import av

        try:
            with _open_container(self.path) as container:
                languages = {
                    stream.index: stream.language or "und" for stream in container.streams.audio
                }
            if len(set(languages.values()) - {"und"}) > 1:  # dubs, not separate microphones
                first, *skipped = languages
                self._warnings.append(f"audio streams {skipped} are other languages, and skipped")
                languages = {first: languages[first]}
            streams = [_rebuffer(self._decode_stream(index)) for index in languages]
            if len(streams) == 1:
                yield from streams[0]
                return
            for blocks in zip_longest(*streams, fillvalue=np.zeros((0, 1), np.float32)):
                length = max(map(len, blocks))
                yield np.column_stack([np.pad(_downmix(b), (0, length - len(b))) for b in blocks])
        except (av.FFmpegError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            cause = f"it holds no readable audio ({getattr(error, 'strerror', error)})"
            raise InputError(self.path, cause, _REMEDY) from None

    def _decode_stream(self, stream_index: int) -> Iterator[Floats]:
        """Gaps in the timestamps become silence. After a reset (joined files), time runs on."""
        import av

        with _open_container(self.path) as container:
            origin = (container.start_time or 0) / av.time_base
            position, error_count = 0.0, 0
            resampler, layout, input_format = None, None, None
            for packet in container.demux(container.streams[stream_index]):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    # Joined MP3 files have a tag between them, which is not lost audio.
                    error_count += not re.search(rb"ID3|TAG", bytes(packet))
                    continue
                for frame in frames:
                    if input_format != (frame.sample_rate, frame.layout.name, frame.format.name):
                        self._check_sample_rate(frame.sample_rate)
                        input_format = frame.sample_rate, frame.layout.name, frame.format.name
                        layout = layout or frame.layout
                        resampler = av.AudioResampler("flt", layout, SAMPLE_RATE)
                    assert resampler and layout
                    gap = 0.0 if frame.time is None else frame.time - origin - position
                    if gap < -1 or gap > MAX_HOURS * 3600:
                        origin += gap
                    elif gap > _MIN_GAP_SECONDS:
                        shape = round(gap * SAMPLE_RATE), layout.nb_channels
                        yield np.zeros(shape, np.float32)
                        position += gap
                    position += frame.samples / frame.sample_rate
                    frame.pts = None
                    for resampled in resampler.resample(frame):
                        samples = np.asarray(resampled.to_ndarray(), np.float32)
                        yield samples.reshape(-1, layout.nb_channels)
        if error_count:
            self._warnings.append(f"{error_count} corrupt packets were replaced by silence")


def _open_container(path: Path) -> Any:
    import av

    # A playlist could otherwise send FFmpeg to the network.
    options = {"protocol_whitelist": "file"}
    return av.open(f"file:{path}", container_options=options)


def _rebuffer(chunks: Iterator[Floats]) -> Iterator[Floats]:
    """The same samples in blocks of `_BLOCK_SIZE`, and then the remainder."""
    buffer: list[Floats] = []
    size = 0
    for chunk in chunks:
        while size + len(chunk) >= _BLOCK_SIZE:
            head, chunk = np.split(chunk, [_BLOCK_SIZE - size])
            yield np.concatenate([*buffer, head])
            buffer, size = [], 0
        buffer.append(chunk)
        size += len(chunk)
    if size:
        yield np.concatenate(buffer)


def _downmix(block: Floats) -> Floats:
    """The mean of the channels, after inverting those in opposite phase to the loudest."""
    if block.shape[1] == 1:
        return block[:, 0]
    products = block.T @ block
    powers = products.diagonal()
    is_inverted = products[powers.argmax()] < -0.5 * np.sqrt(powers * powers.max())
    mono: Floats = block @ (np.where(is_inverted, -1, 1) / len(powers)).astype(np.float32)
    return mono
