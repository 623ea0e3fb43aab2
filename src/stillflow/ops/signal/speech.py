"""The features that speech models take: spectrograms and mel-frequency cepstral coefficients."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op


@op("input: float32", "spectrogram: float32", on="numpy", differentiable=False)
class AudioSpectrogram(Op):
    window_size: int
    stride: int
    magnitude_squared: bool = False

    @property
    def fft_length(self) -> int:
        return 1 << (self.window_size - 1).bit_length()

    def shape_rule(self, input: Spec) -> Shape:
        if self.window_size < 2 or self.stride < 1:
            raise ValueError(f"window_size must be 2 or more and stride positive: {self.window_size}, {self.stride}")
        length, channels = input.shape.with_rank(2)
        frames = length and max(0, (length - self.window_size) // self.stride + 1)
        return Shape([channels, frames, self.fft_length // 2 + 1])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        if input.ndim != 2:
            raise invalid(f"input must be 2-dimensional, but has shape {list(input.shape)}")
        if len(input) < self.window_size:
            return np.zeros([input.shape[1], 0, self.fft_length // 2 + 1], np.float32)
        frames = sliding_window_view(input.T, self.window_size, axis=1)[:, :: self.stride]
        magnitudes = np.abs(np.fft.rfft(frames * np.hanning(self.window_size + 1)[:-1], self.fft_length))
        return (np.square(magnitudes) if self.magnitude_squared else magnitudes).astype(np.float32)


def _mel(hertz: Any) -> Array:
    return 1127 * np.log1p(hertz / 700)


@functools.lru_cache(16)
def _filterbank(bins: int, rate: int, channels: int, lowest: float, highest: float) -> Array:
    """Triangles that are evenly spaced in mels, as a matrix from bins to channels."""
    if bins < 2 or rate <= 0 or channels < 1 or not 0 <= lowest < highest:
        raise invalid(
            f"No filterbank has {channels} channels from {lowest} to {highest} Hz on {bins} bins at {rate} Hz"
        )
    bin_width = rate / 2 / (bins - 1)
    edges, spacing = np.linspace(_mel(lowest), _mel(highest), channels + 2, retstep=True)
    weights = np.maximum(0, 1 - np.abs(_mel(np.arange(bins) * bin_width)[:, None] - edges[1:-1]) / spacing)
    weights[: int(1.5 + lowest / bin_width)] = 0
    if int(highest / bin_width) >= bins:
        raise invalid(f"upper_frequency_limit is {highest}, above what a sample rate of {rate} can hold")
    return weights


@op("spectrogram: float32, sample_rate: int32", "output: float32", on="numpy", differentiable=False)
class Mfcc(Op):
    upper_frequency_limit: float = 4000.0
    lower_frequency_limit: float = 20.0
    filterbank_channel_count: int = 40
    dct_coefficient_count: int = 13

    def shape_rule(self, spectrogram: Spec, sample_rate: Spec) -> Shape:
        sample_rate.shape.with_rank(0)
        return spectrogram.shape.with_rank(3)[:2] + [self.dct_coefficient_count]

    def kernel(self, xp: Namespace, spectrogram: Array, sample_rate: Array) -> Array:
        import scipy.fft

        channels, limits = self.filterbank_channel_count, (self.lower_frequency_limit, self.upper_frequency_limit)
        if spectrogram.ndim != 3:
            raise invalid(f"spectrogram must be 3-dimensional, but has shape {list(spectrogram.shape)}")
        if not 0 < self.dct_coefficient_count <= channels:
            raise invalid(f"dct_coefficient_count must be from 1 to filterbank_channel_count, which is {channels}")
        energies = np.sqrt(spectrogram) @ _filterbank(spectrogram.shape[2], sample_rate.item(), channels, *limits)
        cepstrum = scipy.fft.dct(np.log(np.maximum(energies, 1e-12))) / math.sqrt(2 * channels)
        return cepstrum[..., : self.dct_coefficient_count].astype(np.float32)
