from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks.harness import write_panning_clip
from core.errors import ImpastoError
from core.video import open_clip

MILLISECONDS = [0, 40, 80, 200, 240, 500, 540, 2600]


def make_clip(path, pixels, codec="libx264", sound="aac", rotation=0, layout="yuv420p"):
    with av.open(str(path), "w") as container:
        container.metadata["location"] = "+52.5+013.4/"
        audio = container.add_stream(sound, 44_100, layout="mono")
        video = container.add_stream(codec, 25, width=pixels.shape[1], height=pixels.shape[0], pix_fmt=layout)
        video.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            video.set_display_rotation(rotation)
        for time in MILLISECONDS:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(video.encode(frame))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(110_250, dtype=np.float32) / 10)[None] / 2, "fltp", "mono")
        tone.sample_rate, tone.pts = 44_100, 0
        container.mux([*video.encode(None), *audio.encode(tone), *audio.encode(None)])
    return path


def convert(source, output):
    with open_clip(source) as clip:
        list(clip.convert(output, lambda frames: frames))
    with av.open(str(output)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        assert not any("location" in key for key in container.metadata)
        frames = list(container.decode(video=0))
    with av.open(str(output)) as container:
        sound = list(container.decode(audio=0))
        assert container.streams.audio[0].codec_context.name == "aac"
    assert sum(piece.samples / piece.sample_rate for piece in sound) == pytest.approx(2.5, abs=0.08)
    assert max(np.abs(piece.to_ndarray()).max() for piece in sound) > 0.3
    assert [round(1000 * frame.time) for frame in frames] == MILLISECONDS
    return frames[0].to_ndarray(format="rgb24")


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_phone_clip_comes_out_upright_with_its_timing_and_sound(tmp_path, photo, psnr, turns):
    source = make_clip(tmp_path / "in.mov", np.rot90(photo, -turns), rotation=90 * turns)
    assert psnr(convert(source, tmp_path / "out.mp4"), photo) > 26


def test_an_odd_size_is_padded_and_foreign_sound_converted(tmp_path, photo, psnr):
    source = make_clip(tmp_path / "in: 1.mkv", photo[:99, :157], "ffv1", "pcm_s16le", layout="yuv444p")
    first = convert(source, tmp_path / "out.mp4")
    assert first.shape == (100, 158, 3) and psnr(first[:99, :157], photo[:99, :157]) > 27


def test_an_interrupted_run_leaves_nothing(tmp_path, photo):
    with open_clip(source := make_clip(tmp_path / "in.mp4", photo)) as clip:
        frames = clip.convert(tmp_path / "out.mp4", lambda frames: frames)
        next(frames)
        frames.close()
    assert list(tmp_path.iterdir()) == [source]


def test_a_cut_off_clip_is_an_error(tmp_path, photo):
    source = make_clip(tmp_path / "in.mkv", photo, "ffv1", "pcm_s16le")
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 4])
    with pytest.raises(ImpastoError, match="cut off"):
        convert(source, tmp_path / "out.mp4")
    assert not (tmp_path / "out.mp4").exists()


def test_a_playlist_cannot_reach_other_files(tmp_path, photo):
    make_clip(tmp_path / "private.mp4", photo)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(ImpastoError, match="not a video"):
        convert(tmp_path / "list.mp4", tmp_path / "out.mp4")


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    source = write_panning_clip(tmp_path / "in.mkv", 2, "libx264")
    source.write_bytes(source.read_bytes().replace(b"Lavf", b"\xe9avf"))
    with open_clip(source) as clip:
        assert list(clip.convert(tmp_path / "out.mp4", lambda frames: frames)) == [1, 2]
