from stillflow.compat.rows import Fallback, Row

_SPECTRAL = "signal spectral python.ops.spectral_ops"
_COMPLEX = "fft fft2d fft3d ifft ifft2d ifft3d"
_AUDIO = "contrib.framework.python.ops.audio_ops python.ops.gen_audio_ops"


def _in_signal(module: str, internal: str, names: str) -> Row:
    homes = f"signal contrib.signal python.ops.signal.{internal} contrib.signal.python.ops.{internal}"
    return Row(f"api.signal.{module}", into=homes, names=names)


ROWS = [
    Row("api.signal.transforms", into=f"tf {_SPECTRAL} python.ops.signal.fft_ops python.ops.math_ops", names=_COMPLEX),
    Row("api.signal.transforms", into="tf", names=" ".join(f"batch_{name}={name}" for name in _COMPLEX.split())),
    Row(
        "api.signal.transforms",
        into=f"{_SPECTRAL} python.ops.signal.fft_ops",
        names="rfft rfft2d rfft3d irfft irfft2d irfft3d",
    ),
    Row("api.signal.transforms", into="signal python.ops.signal.fft_ops", names="fftshift ifftshift"),
    Row("api.signal.transforms", into=f"{_SPECTRAL} python.ops.signal.dct_ops", names="dct idct"),
    _in_signal("frames", "shape_ops", "frame"),
    _in_signal("frames", "reconstruction_ops", "overlap_and_add"),
    _in_signal("frames", "window_ops", "hann_window hamming_window"),
    _in_signal("frames", "spectral_ops", "stft inverse_stft inverse_stft_window_fn"),
    _in_signal("mel", "mel_ops", "linear_to_mel_weight_matrix"),
    _in_signal("mel", "mfcc_ops", "mfccs_from_log_mel_spectrograms"),
    Row("api.signal.sound", into=f"audio {_AUDIO}", names="decode_wav encode_wav"),
    Row("api.signal.sound", into=_AUDIO, names="audio_spectrogram mfcc"),
    Row("api.signal.sound", into="contrib.ffmpeg contrib.ffmpeg.ffmpeg_ops", names="decode_audio encode_audio"),
    Fallback("stillflow.api.generated_ops", into="python.ops.gen_spectral_ops"),
]
