"""`tf.audio`, `audio_ops` and `contrib.ffmpeg`."""

from typing import Any

from stillflow.ops import Tensor, raw
from stillflow.ops.generated import wrapper

decode_wav = wrapper("DecodeWav")
encode_wav = wrapper("EncodeWav")
audio_spectrogram = wrapper("AudioSpectrogram")
mfcc = wrapper("Mfcc")


def decode_audio(
    contents: Any,
    file_format: Any = None,
    samples_per_second: Any = None,
    channel_count: Any = None,
    stream: Any = None,
) -> Tensor:
    return raw.DecodeAudioV2(
        contents, file_format, samples_per_second, channel_count, stream="" if stream is None else str(stream)
    )


def encode_audio(audio: Any, file_format: Any = None, samples_per_second: Any = None) -> Tensor:
    return raw.EncodeAudioV2(audio, file_format, samples_per_second, 192_000)
