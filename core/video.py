"""The one way a clip is read or written: upright, with its timing and sound, and without its tags."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from core.errors import ImpastoError
from core.files import replacing
from core.images import Pixels

OUTPUT_SUFFIXES = (".mp4", ".m4v", ".mov")
MAX_PIXELS = 8192 * 4320
# Playlist formats are left out: they would make a file reach for other files, or for the network.
_CONTAINERS = "mov,mp4,matroska,webm,avi,mpeg,mpegts,asf,ogg,flv,yuv4mpegpipe,gif,apng"
_BROWSER_SOUND = ("aac", "mp3", "mp3float")
_TICK = Fraction(1, 90_000)
_BT709, _LIMITED = 1, 1  # the colours and the range that players assume


class Clip:
    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self._container = path, container
        videos = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not videos or not videos[0].codec_context:
            raise ImpastoError(f"Can't read {path.name}: it holds no video that can be decoded.")
        self._video = videos[0]
        self._video.thread_type = "AUTO"
        self._sound = next((s for s in container.streams.audio if s.codec_context), None)
        self._start = Fraction(max(0, container.start_time or 0), av.time_base)
        rate = self._video.average_rate or self._video.guessed_rate or 30
        self.rate = Fraction(rate.numerator, rate.denominator)
        self.seconds = (container.duration or 0) / av.time_base  # 0 if the file does not say
        self.frames = self._video.frames or round(self.seconds * self.rate)
        self.size = self._video.codec_context.width, self._video.codec_context.height  # as stored
        self.pixels = self.size[0] * self.size[1]
        if self.pixels > MAX_PIXELS:
            raise ImpastoError(f"Can't read {path.name}: its frames are over the limit of 8K.")
        self._reformatter = VideoReformatter()

    def pictures(self) -> Iterator[Pixels]:
        return map(self._upright, self._container.decode(self._video))

    def convert(self, output: Path, change: Callable[[Iterator[Pixels]], Iterator[Pixels]]) -> Iterator[int]:
        """Writes H.264 with the frames changed, yielding the count so far. Stopping early leaves no file."""
        timings: deque[tuple[Fraction | None, Fraction]] = deque()  # of the frames that `change` has read ahead

        def pictures(writer: _Writer) -> Iterator[Pixels]:
            reached = 0.0
            for packet in self._container.demux([s for s in (self._video, self._sound) if s]):
                if packet.dts is not None and packet.time_base:
                    reached = max(reached, float((packet.dts + (packet.duration or 0)) * packet.time_base))
                if packet.stream is self._sound:
                    writer.add_sound(packet)
                    continue
                for frame in self._video.decode(packet):
                    tick = frame.time_base or self._video.time_base or _TICK
                    time = None if frame.pts is None else frame.pts * tick - self._start
                    timings.append((time, frame.duration * tick or 1 / self.rate))
                    yield self._upright(frame)
            if not (writer.count or timings) or reached < self.seconds - max(1.0, 0.05 * self.seconds):
                raise ImpastoError(f"Can't read {self.path.name}: it is cut off after {reached:.1f} seconds.")

        options = {"movflags": "+faststart"}
        with replacing(output) as partial, av.open(str(partial.absolute()), "w", "mp4", options) as container:
            writer = _Writer(container, self.rate, self._sound, self._start)
            for pixels in change(pictures(writer)):
                writer.add_frame(pixels, *timings.popleft())
                yield writer.count
            writer.finish()

    def _upright(self, frame: av.VideoFrame) -> Pixels:
        width = round(frame.width * (self._video.sample_aspect_ratio or 1))
        pixels = self._reformatter.reformat(frame, width, format="rgb24", interpolation="BICUBIC").to_ndarray()
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
            if abs(b) > abs(a):
                pixels, a, d = pixels.transpose(1, 0, 2), c, b
            pixels = pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
        return np.ascontiguousarray(pixels, np.uint8)


class _Writer:
    def __init__(
        self, container: OutputContainer, rate: Fraction, sound: av.AudioStream | None, start: Fraction
    ) -> None:
        self.count = 0
        self._container, self._start = container, start
        options = {"crf": "21", "preset": "superfast", "bf": "0"}
        self._video = cast(av.VideoStream, container.add_stream("libx264", rate.limit_denominator(1001), options))
        codec = self._video.codec_context
        codec.pix_fmt, codec.time_base, self._video.time_base = "yuv420p", _TICK, _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED
        self._copy_sound = sound is not None and sound.codec_context.name in _BROWSER_SOUND
        self._sound: Any = None
        if sound and self._copy_sound:
            self._sound = container.add_stream_from_template(sound)
        elif sound:
            self._sound = container.add_stream("aac", 48_000, layout="mono" if sound.channels == 1 else "stereo")
        self._early_sound: list[av.Packet[Any]] = []  # the file can't begin until the picture's size is known
        self._durations: dict[int, int] = {}
        self._last, self._next = -1, 0
        self._reformatter = VideoReformatter()

    def add_frame(self, pixels: Pixels, time: Fraction | None, duration: Fraction) -> None:
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        if not self.count:
            self._video.height, self._video.width = pixels.shape[:2]
        size = self._video.width, self._video.height
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame = self._reformatter.reformat(frame, *size, "yuv420p", dst_colorspace=_BT709, dst_color_range=_LIMITED)
        stated = -1 if time is None else round(time / _TICK)
        self._last = frame.pts = stated if stated > self._last else self._next
        frame.time_base = _TICK
        self._durations[self._last] = max(1, round(duration / _TICK))
        self._next = self._last + self._durations[self._last]
        self._encode(frame)
        self.count += 1
        while self._early_sound:
            self.add_sound(self._early_sound.pop(0))

    def add_sound(self, packet: "av.Packet[Any]") -> None:
        if not self.count:
            self._early_sound.append(packet)
            return
        shift = round(self._start / (packet.time_base or _TICK))
        if packet.dts is not None:
            packet.dts, packet.pts = packet.dts - shift, (packet.dts if packet.pts is None else packet.pts) - shift
        if not self._copy_sound:
            for frame in packet.decode():
                self._container.mux(self._sound.encode(frame))
        elif packet.dts is not None:
            packet.stream = self._sound
            self._container.mux(packet)

    def finish(self) -> None:
        self._encode(None)
        if self._sound and not self._copy_sound:
            self._container.mux(self._sound.encode(None))

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._container.mux(packet)


@contextmanager
def open_clip(path: Path) -> Iterator[Clip]:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path.absolute()}", options=options) as container:
            yield Clip(path, container)
    except av.FFmpegError as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not a video, or it is damaged or cut off"
        raise ImpastoError(f"Can't read {path.name}: {str(reason).lower()}.") from error
