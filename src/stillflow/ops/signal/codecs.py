"""Ops that read and write sound files."""

import functools
import warnings
from typing import Any

import numpy as np

from stillflow.formats import ffmpeg, wav
from stillflow.graph.errors import InvalidArgumentError
from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, Spec, invalid, op

_codec = functools.partial(op, on="numpy", differentiable=False)


def _scalar(value: Array, name: str) -> Any:
    if value.ndim:
        raise invalid(f"{name} must be a rank-0 tensor (a scalar), but has shape {list(value.shape)}")
    return value.item()


def _positive(value: Array, name: str) -> int:
    if _scalar(value, name) <= 0:
        raise invalid(f"{name} must be positive, but got: {value}")
    return value.item()


def _sound(value: Array, name: str) -> Array:
    if value.ndim != 2:
        raise invalid(f"{name} must be a rank-2 tensor of frames and channels, but has shape {list(value.shape)}")
    return value


@_codec("audio: float32, sample_rate: int32", "contents: string")
class EncodeWav(Op):
    def shape_rule(self, audio: Spec, sample_rate: Spec) -> Shape:
        audio.shape.with_rank(2)
        return sample_rate.shape.with_rank(0)

    def kernel(self, xp: Namespace, audio: Array, sample_rate: Array) -> Array:
        return np.array(wav.encode(_sound(audio, "audio"), _positive(sample_rate, "sample_rate")), object)


@_codec("contents: string", "audio: float32, sample_rate: int32")
class DecodeWav(Op):
    desired_channels: int = -1
    desired_samples: int = -1

    def shape_rule(self, contents: Spec) -> list[Shape]:
        sizes = self.desired_samples, self.desired_channels
        if min(sizes) < -1:
            raise ValueError(f"The numbers of samples and channels must be non-negative, got {sizes}")
        return [Shape(None if size == -1 else size for size in sizes), contents.shape.with_rank(0)]

    def kernel(self, xp: Namespace, contents: Array) -> tuple[Array, Array]:
        """Missing samples are silence, and missing channels repeat the last one."""
        sound, rate = wav.decode(_scalar(contents, "contents"))
        if self.desired_channels != -1:
            sound = sound.take(np.arange(self.desired_channels), axis=1, mode="clip")
        if self.desired_samples != -1:
            sound = np.pad(sound[: self.desired_samples], [(0, max(0, self.desired_samples - len(sound))), (0, 0)])
        return sound, np.int32(rate)


@_codec(
    "sampled_audio: float32, file_format: string, samples_per_second: int32, bits_per_second: int32", "contents: string"
)
class EncodeAudioV2(Op):
    def shape_rule(self, *inputs: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, sound: Array, file_format: Array, rate: Array, bit_rate: Array) -> Array:
        kind = ffmpeg.format_named(_scalar(file_format, "file_format"))
        contents = wav.encode_samples(_sound(sound, "sampled_audio") * 32767, _positive(rate, "samples_per_second"))
        if kind != "wav":
            contents = ffmpeg.convert(contents, "wav", kind, ["-b:a", str(_positive(bit_rate, "bits_per_second"))])
        return np.array(contents, object)


@_codec(
    "contents: string, file_format: string, samples_per_second: int32, channel_count: int32", "sampled_audio: float32"
)
class DecodeAudioV2(Op):
    stream: str = ""

    def shape_rule(self, contents: Spec, file_format: Spec, rate: Spec, channel_count: Spec) -> Shape:
        channels = None if channel_count.value is None else int(channel_count.value)
        if channels is not None and channels <= 0:
            raise ValueError(f"channel_count must be positive, but got: {channels}")
        return Shape([None, channels])

    def kernel(self, xp: Namespace, contents: Array, file_format: Array, rate: Array, channel_count: Array) -> Array:
        data, kind = _scalar(contents, "contents"), ffmpeg.format_named(_scalar(file_format, "file_format"))
        rate, channels = _positive(rate, "samples_per_second"), _positive(channel_count, "channel_count")
        try:
            if kind == "wav" and self.stream in ("", "0"):
                sound, own_rate = wav.decode(data)
                if sound.shape[1] == channels or {sound.shape[1], channels} == {1, 2}:
                    return _adapted(sound, own_rate, rate, channels)
            stream = ["-map", f"0:{self.stream}"] if self.stream else []
            options = ["-vn", "-ar", str(rate), "-ac", str(channels), *stream]
            return wav.decode(ffmpeg.convert(data, kind, "wav", options))[0]
        except InvalidArgumentError as error:
            # Programs test for an empty result, to skip a bad file.
            warnings.warn(f"decode_audio gives an empty tensor: {error.message}", stacklevel=1)
            return np.zeros([0, 0], np.float32)


def _adapted(sound: Array, own_rate: int, rate: int, channels: int) -> Array:
    if sound.shape[1] != channels:
        sound = sound.mean(axis=1, keepdims=True).repeat(channels, axis=1)
    if own_rate != rate:
        import scipy.signal

        sound = scipy.signal.resample_poly(sound, rate, own_rate).clip(-1, 1)
    return sound.astype(np.float32, copy=False)
