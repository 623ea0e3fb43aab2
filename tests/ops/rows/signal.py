import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_audio_ops

from tests.ops.cases import Case, floats, positive

signal = tf.signal
COMPLEX = {"dtypes": ("complex64",), "order": 0}
SINGLE = {"order": 0, "tolerance": 1e-4}  # These have no float64 form to take finite differences in.
RANKED = dict(SINGLE, modes=("constant", "rank"))
INVERSE = dict(RANKED, **COMPLEX)


def round_trip(x, **wanted):
    return tuple(tf.audio.decode_wav(tf.audio.encode_wav(x, 8000), **wanted))


def resynthesis(x):
    return signal.inverse_stft(signal.stft(x, 6, 2), 6, 2, window_fn=signal.inverse_stft_window_fn(2))


def valued(function):
    """For a row whose gradient TensorFlow lacks or gets wrong."""
    return lambda x: tf.stop_gradient(function(x))


CASES = [
    *(
        Case(name, getattr(signal, name), floats(2, 3, 2), **COMPLEX)
        for name in ["fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d"]
    ),
    *(Case(name, getattr(signal, name), floats(2, 2, 4), **SINGLE) for name in ["rfft", "rfft2d"]),
    *(Case(name, getattr(signal, name), floats(2, 2, 3), **INVERSE) for name in ["irfft", "irfft2d"]),
    Case("rfft3d", valued(signal.rfft3d), floats(2, 2, 3), **SINGLE),
    Case("irfft3d", valued(signal.irfft3d), floats(2, 2, 3), **INVERSE),
    Case("rfft padded to an odd length", lambda x: signal.rfft(x, [7]), floats(2, 4), **SINGLE),
    Case("rfft cut", valued(lambda x: signal.rfft(x, [3])), floats(2, 4), **SINGLE),
    Case("irfft of odd length", lambda x: signal.irfft(x, [5]), floats(2, 3), **COMPLEX),
    Case("fft of too few axes", signal.fft2d, floats(3), **COMPLEX),
    Case("shifts", lambda x: (signal.fftshift(x), signal.ifftshift(x, 1)), floats(2, 5), modes=("constant",)),
    *(
        Case(f"dct {kind} {norm}", lambda x, k=kind, n=norm: signal.dct(x, k, norm=n), floats(2, 5), **RANKED)
        for kind, norm in [(1, None), (2, None), (2, "ortho"), (3, None), (3, "ortho")]
    ),
    Case("idct padded", lambda x: signal.idct(x, n=6), floats(2, 4), modes=("constant",), **SINGLE),
    Case("frame", lambda x: signal.frame(x, 3, 2), floats(2, 8)),
    Case("frame padded", lambda x: signal.frame(x, 3, 2, True, 9.0, axis=0), floats(5, 2)),
    Case("overlap_and_add", lambda x: signal.overlap_and_add(x, 2), floats(2, 3, 3)),
    Case(
        "windows",
        lambda: [signal.hann_window(4), signal.hann_window(5), signal.hann_window(1), signal.hamming_window(4, False)],
    ),
    Case("stft", lambda x: signal.stft(x, 6, 3, pad_end=True), floats(2, 10), **SINGLE),
    Case("resynthesis", resynthesis, floats(12), **SINGLE),
    Case("mel matrix", lambda: signal.linear_to_mel_weight_matrix(3, 9), **SINGLE),
    Case("mfccs", signal.mfccs_from_log_mel_spectrograms, floats(2, 5), **RANKED),
    Case("spectrogram", valued(lambda x: gen_audio_ops.audio_spectrogram(x, 6, 3)), floats(13, 1), **SINGLE),
    Case("mfcc", valued(lambda x: gen_audio_ops.mfcc(x, 8000, 3800, 20, 5, 4)), positive(1, 2, 17), **SINGLE),
    Case("wav bytes", lambda x: tf.audio.encode_wav(x, 8000), floats(3, 2), order=0),
    Case("wav cut", valued(lambda x: round_trip(x, desired_channels=1, desired_samples=2)[0]), floats(3, 2), order=0),
    Case(
        "wav padded", valued(lambda x: round_trip(x, desired_channels=3, desired_samples=4)[0]), floats(3, 2), order=0
    ),
    Case("not a wav", lambda x: tuple(tf.audio.decode_wav(x)), np.array(b"RIFF", object)),
    Case(
        "normal quantile",
        lambda p: tf.distributions.Normal(tf.zeros_like(p), tf.ones_like(p)).quantile(p),
        floats(4, low=0.05, high=0.95),
    ),
]
