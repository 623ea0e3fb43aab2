"""What real TensorFlow cannot record: decoding with no ffmpeg, exact gradients, and the statistics of draws."""

import shutil

import numpy as np
import pytest
import tensorflow as tf

ds, ffmpeg = tf.contrib.distributions, tf.contrib.ffmpeg
TONE = 0.5 * np.sin(np.arange(8000, dtype="f") * (2 * np.pi * 440 / 8000))[:, None]


def run(fetches):
    with tf.Session() as session:
        return session.run(fetches)


def pitch(sound, rate):
    return np.abs(np.fft.rfft(sound[:, 0])).argmax() * rate / len(sound)


def test_wav_needs_no_ffmpeg(monkeypatch):
    monkeypatch.setenv("PATH", "")
    contents = ffmpeg.encode_audio(TONE, "wav", 8000)
    same, stereo = run([ffmpeg.decode_audio(contents, "wav", 8000, 1), ffmpeg.decode_audio(contents, "wav", 4000, 2)])
    np.testing.assert_allclose(same, TONE, atol=1e-4)
    assert (stereo.shape, pitch(stereo, 4000)) == ((4000, 2), 440)
    with pytest.raises(tf.errors.NotFoundError, match="no ffmpeg is on the PATH"):
        run(ffmpeg.decode_audio(b"ID3", "mp3", 8000, 1))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_compressed_sound():
    decoded = run(ffmpeg.decode_audio(ffmpeg.encode_audio(TONE, "ogg", 8000), "ogg", 8000, 1))
    assert pitch(decoded, 8000) == pytest.approx(440, abs=2)


def test_a_cut_file_is_never_a_shorter_sound():
    cut = run(tf.audio.encode_wav(TONE, 8000))[:1000]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Bad WAV data"):
        run(tf.audio.decode_wav(cut))
    with pytest.warns(UserWarning, match="empty tensor"):
        assert run(ffmpeg.decode_audio(cut, "wav", 8000, 1)).shape == (0, 0)


@pytest.mark.parametrize("lengths", [[2, 2, 3], [3, 2, 6]])
def test_the_gradient_of_a_linear_transform_is_its_adjoint(lengths):
    random = np.random.default_rng(0)
    x, weights = tf.constant(random.normal(size=(2, 3, 4)), tf.float32), random.normal(size=lengths)
    total = tf.reduce_sum(tf.signal.irfft3d(tf.signal.rfft3d(x, lengths) * (1 + 2j), lengths) * weights)
    assert run(tf.reduce_sum(tf.gradients(total, x)[0] * x)) == pytest.approx(run(total), rel=1e-4)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ds.StudentT([8.0, 20.0], 1.0, 0.5),
        lambda: ds.Logistic([1.0, 2.0], 0.5),
        lambda: ds.HalfNormal([1.0, 2.0]),
        lambda: ds.Beta([1.0, 2.0], 3.0),
        lambda: ds.InverseGamma([9.0, 12.0], 3.0),
        lambda: ds.Kumaraswamy([1.0, 2.0], 3.0),
        lambda: ds.Dirichlet([1.0, 2.0, 3.0]),
        lambda: ds.Geometric(probs=[0.3, 0.6]),
        lambda: ds.NegativeBinomial([3.0, 5.0], probs=0.4),
        lambda: ds.Multinomial([3.0, 7.0], probs=[0.2, 0.3, 0.5]),
        lambda: ds.DirichletMultinomial([3.0, 7.0], [1.0, 2.0, 3.0]),
        lambda: ds.WishartFull([3.0, 5.0], [[2.0, 0.9], [0.9, 1.0]]),
        lambda: ds.Mixture(ds.Categorical([0.0, 1.0]), [ds.Normal(1.0, 1.0), ds.Normal(4.0, 0.5)]),
        lambda: ds.MixtureSameFamily(ds.Categorical([0.0, 1.0]), ds.MultivariateNormalDiag([[1.0, 2.0], [3.0, 5.0]])),
    ],
)
def test_draws_have_the_stated_moments(make):
    distribution = make()
    draws, mean, variance = run([distribution.sample(20000, seed=1), distribution.mean(), distribution.variance()])
    np.testing.assert_allclose(draws.mean(0), mean, rtol=0.04)
    np.testing.assert_allclose(draws.var(0), variance, rtol=0.1)


def test_entropy_is_the_mean_surprise():
    distribution = ds.Kumaraswamy(2.0, 5.0)
    surprise = -tf.reduce_mean(distribution.log_prob(distribution.sample(20000, seed=1)))
    assert run(distribution.entropy()) == pytest.approx(run(surprise), abs=0.02)


def test_repeated_events_keep_their_member_of_the_batch():
    draws = run(ds.TransformedDistribution(ds.Normal([0.0, 100.0], 1.0), event_shape=[3]).sample(4, seed=1))
    np.testing.assert_allclose(draws, np.broadcast_to([[0], [100]], (4, 2, 3)), atol=5)


def test_the_jacobian_of_a_triangular_inverse():
    bijector, x = ds.bijectors.MatrixInverseTriL(), tf.constant([2.0, 0.5, 3.0])
    y = ds.fill_triangular_inverse(bijector.forward(ds.fill_triangular(x)))
    jacobian = run([tf.gradients(y[index], x)[0] for index in range(3)])
    log_det = run(bijector.forward_log_det_jacobian(ds.fill_triangular(x), 2))
    assert log_det == pytest.approx(np.linalg.slogdet(jacobian)[1], rel=1e-5)


def test_eager_execution_is_refused():
    with pytest.raises(NotImplementedError, match="eager execution"):
        tf.contrib.eager.enable_eager_execution()
