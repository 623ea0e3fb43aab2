"""Helpers choose a decoder's next input. Their private attributes have TensorFlow's names: subclasses read them."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.math.reductions import reduce_all
from stillflow.api.random.sampling import categorical, random_uniform
from stillflow.api.rnn.base import size_along
from stillflow.api.rnn.dynamic import transpose_batch_time
from stillflow.api.rnn.stepping import as_lengths
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


class Helper(abc.ABC):
    _batch_size: Any

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    # Helpers written before these two existed give one integer for each example.
    @property
    def sample_ids_shape(self) -> TensorShape:
        return TensorShape([])

    @property
    def sample_ids_dtype(self) -> Any:
        return dtypes.int32

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        """Which examples are finished already, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """The ids that the outputs stand for."""

    @abc.abstractmethod
    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        """Which examples are finished, the next inputs and the next state."""


class _AnySamples(Helper):
    _sample_shape: TensorShape
    _sample_dtype: Any

    @property
    def sample_ids_shape(self) -> TensorShape:
        return self._sample_shape

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_dtype


class CustomHelper(_AnySamples):
    def __init__(
        self,
        initialize_fn: Callable[..., Any],
        sample_fn: Callable[..., Any],
        next_inputs_fn: Callable[..., Any],
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = TensorShape(sample_ids_shape or []), sample_ids_dtype or dtypes.int32
        self._batch_size = None

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("batch_size accessed before initialize was called")
        return self._batch_size

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with name_scope(name, f"{type(self).__name__}Initialize"):
            finished, inputs = self._initialize_fn()
            if self._batch_size is None:
                self._batch_size = raw.Size(finished)
            return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}Sample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}NextInputs"):
            return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class InferenceHelper(_AnySamples):
    def __init__(
        self,
        sample_fn: Callable[[Any], Any],
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Callable[[Any], Any],
        next_inputs_fn: Callable[[Any], Any] | None = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = TensorShape(sample_shape), sample_dtype
        self._start_inputs = convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = raw.Shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return raw.Fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state


def embedder(embedding: Any) -> Callable[[Any], Any]:
    return embedding if callable(embedding) else lambda ids: embedding_lookup(embedding, ids)


def start_and_end(start_tokens: Any, end_token: Any) -> tuple[Tensor, Tensor]:
    starts = convert_to_tensor(start_tokens, dtypes.int32, name="start_tokens")
    end = convert_to_tensor(end_token, dtypes.int32, name="end_token")
    if starts.static_shape.rank != 1:
        raise ValueError("start_tokens must be a vector")
    if end.static_shape.rank != 0:
        raise ValueError("end_token must be a scalar")
    return starts, end


def unstack_steps(steps: Tensor) -> TensorArray:
    count = size_along([steps], 0)
    return TensorArray(steps.dtype, count, clear_after_read=False, element_shape=steps.shape[1:]).unstack(steps)


def _time_major(inputs: Any, time_major: bool) -> Any:
    return nest.map_structure(convert_to_tensor if time_major else transpose_batch_time, inputs)


def _logits(outputs: Any) -> Tensor:
    if not isinstance(outputs, Tensor):
        raise TypeError(f"Expected outputs to be a single Tensor, got: {type(outputs)}")
    return outputs


def _likeliest(outputs: Any) -> Tensor:
    return raw.ArgMax(outputs, -1, output_type=dtypes.int32)


class TrainingHelper(Helper):
    """Feeds the true sequence, whatever the decoder gave."""

    def __init__(self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None) -> None:
        with name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = convert_to_tensor(inputs, name="inputs")
            self._sequence_length = as_lengths(sequence_length)
            if self._sequence_length.static_shape.rank != 1:
                raise ValueError("Expected sequence_length to be a vector, but its shape is unknown")
            steps = _time_major(self._inputs, time_major)
            self._input_tas, self._zero_inputs = unstack_steps(steps), raw.ZerosLike(steps[0])
            self._batch_size = raw.Size(self._sequence_length)

    @property
    def inputs(self) -> Tensor:
        return self._inputs

    @property
    def sequence_length(self) -> Tensor:
        return self._sequence_length

    def _truth_at(self, time: Any) -> tuple[Tensor, Any]:
        finished = self._sequence_length <= time
        return finished, cond(reduce_all(finished), lambda: self._zero_inputs, lambda: self._input_tas.read(time))

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with name_scope(name, "TrainingHelperInitialize"):
            return self._truth_at(0)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None, **_: Any) -> Any:
        with name_scope(name, "TrainingHelperSample"):
            return _likeliest(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None, **_: Any
    ) -> Any:
        with name_scope(name, "TrainingHelperNextInputs"):
            return *self._truth_at(time + 1), state


class _ScheduledHelper(TrainingHelper):
    """Feeds, by chance, what the decoder gave in place of the truth (Bengio et al., 2015)."""

    def __init__(self, inputs: Any, lengths: Any, probability: Any, time_major: bool, name: str) -> None:
        super().__init__(inputs, lengths, time_major, name)
        self._sampling_probability = convert_to_tensor(probability, name="sampling_probability")
        if self._sampling_probability.static_shape.rank not in (0, 1):
            shape = self._sampling_probability.shape
            raise ValueError(f"sampling_probability must be either a scalar or a vector. saw shape: {shape}")

    def _toss(self, seed: int | None) -> Tensor:
        chance = self._sampling_probability
        return random_uniform([self.batch_size], dtype=chance.dtype.base_dtype, seed=seed) < chance

    def _mixed(self, time: Any, sampled: Tensor, own: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """`own` gives the inputs of the examples whose indices it gets."""
        finished, truth = self._truth_at(time + 1)

        def mix() -> Tensor:
            rows = raw.Cast(raw.Where(sampled), DstT=dtypes.int32)
            return raw.Select(sampled, raw.ScatterNd(rows, own(rows), raw.Shape(truth)), truth)

        return finished, cond(reduce_all(finished), lambda: truth, mix)


class ScheduledEmbeddingTrainingHelper(_ScheduledHelper):
    """A sample id is -1 where the truth is fed."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, sampling_probability, time_major, name or "ScheduledEmbedding")
        self._embedding_fn, self._seed, self._scheduling_seed = embedder(embedding), seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None, **_: Any) -> Any:
        with name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            return raw.SelectV2(self._toss(self._scheduling_seed), _draw(outputs, self._seed), -1)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None, **_: Any
    ) -> Any:
        def embed(rows: Tensor) -> Tensor:
            return self._embedding_fn(raw.GatherNd(sample_ids, rows))

        with name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            return *self._mixed(time, sample_ids > -1, embed), state


class ScheduledOutputTrainingHelper(_ScheduledHelper):
    """A sample id is 1 where the output is fed, and 0 where the truth is."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Callable[[Tensor], Tensor] | None = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._seed, self._next_inputs_fn, self._auxiliary_input_tas = seed, next_inputs_fn, None
        if auxiliary_inputs is not None:
            inputs = raw.ConcatV2([inputs, auxiliary_inputs], -1)
            self._auxiliary_input_tas = unstack_steps(_time_major(convert_to_tensor(auxiliary_inputs), time_major))
        super().__init__(inputs, sequence_length, sampling_probability, time_major, name or "ScheduledOutput")

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None, **_: Any) -> Any:
        with name_scope(name, "ScheduledOutputTrainingHelperSample"):
            return raw.Cast(self._toss(self._seed), DstT=dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None, **_: Any
    ) -> Any:
        def feed_back(rows: Tensor) -> Tensor:
            inputs = raw.GatherNd(outputs, rows)
            if self._next_inputs_fn is not None:
                inputs = self._next_inputs_fn(inputs)
            if self._auxiliary_input_tas is None:
                return inputs
            return raw.ConcatV2([inputs, raw.GatherNd(self._auxiliary_input_tas.read(time + 1), rows)], -1)

        with name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            return *self._mixed(time, raw.Cast(sample_ids, DstT=dtypes.bool), feed_back), state


def _draw(logits: Tensor, seed: int | None) -> Tensor:
    return categorical(logits, 1, dtype=dtypes.int32, seed=seed)[:, 0]


class GreedyEmbeddingHelper(Helper):
    """Feeds the embedding of the likeliest id, until that is the end token."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens, self._end_token = start_and_end(start_tokens, end_token)
        self._batch_size = raw.Size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return raw.Fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return _likeliest(_logits(outputs))

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        finished = raw.Equal(sample_ids, self._end_token)
        return (
            finished,
            cond(reduce_all(finished), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids)),
            state,
        )


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        logits = _logits(outputs)
        return _draw(logits if self._softmax_temperature is None else logits / self._softmax_temperature, self._seed)
