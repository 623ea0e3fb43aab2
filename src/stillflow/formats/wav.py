"""WAV files. Sound is an array of floats from -1 to 1, with a row for each frame and a column for each channel."""

import io
import struct
import warnings
import wave

import numpy as np

from stillflow.graph.errors import invalid


def encode(sound: np.ndarray, rate: float) -> bytes:
    """Rounds to the nearest 16-bit sample."""
    scaled = sound.astype(np.float64) * 2**15
    return encode_samples(np.trunc(scaled + np.copysign(0.5, scaled)), rate)


def encode_samples(samples: np.ndarray, rate: float) -> bytes:
    """Takes numbers on the scale of 16 bits, and clips them to it."""
    frames, channels = samples.shape
    if not 0 < channels < 2**15 or not 0 < rate * channels < 2**31:
        raise invalid(f"A WAV file cannot hold {channels} channels at {rate} samples a second")
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, max(1, round(rate)), frames, "NONE", ""))
        writer.writeframes(samples.clip(-(2**15), 2**15 - 1).astype(np.int16).tobytes())
    return file.getvalue()


def decode(contents: bytes) -> tuple[np.ndarray, int]:
    """The sound and its rate, from integer samples of any width or from floats."""
    from scipy.io import wavfile

    if contents[:4] != b"RIFF":
        raise invalid(f"Header mismatch: Expected RIFF but found {contents[:4]!r}")
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            warnings.filterwarnings("error", "Reached EOF prematurely")
            rate, samples = wavfile.read(io.BytesIO(contents))
    except (ValueError, ArithmeticError, UnboundLocalError, struct.error, wavfile.WavFileWarning) as error:
        raise invalid(f"Bad WAV data: {error}") from None
    sound = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        sound = sound / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    return sound[:, None] if sound.ndim == 1 else sound, rate
