"""Ops that hash strings and tensors."""

from collections.abc import Sequence

import numpy as np

from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings import hashes
from stillflow.ops.strings.conversions import OF_TEXT


@op("input: string", "output: int64", **OF_TEXT)
class StringToHashBucketFast(Op):
    num_buckets: int

    def hasher(self) -> hashes.Hasher:
        return hashes.fingerprints

    def shape_rule(self, input: Spec) -> Shape:
        if self.num_buckets < 1:
            raise ValueError(f"Attr 'num_buckets' is {self.num_buckets}, less than minimum 1,")
        return input.shape

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return (self.hasher()(input.ravel().tolist()) % self.num_buckets).view(np.int64).reshape(input.shape)


@op("string_tensor: string", "output: int64", **OF_TEXT)
class StringToHashBucket(StringToHashBucketFast):
    def hasher(self) -> hashes.Hasher:
        return hashes.murmur_hashes


@op("input: string", "output: int64", **OF_TEXT)
class StringToHashBucketStrong(StringToHashBucketFast):
    key: Sequence[int]

    def hasher(self) -> hashes.Hasher:
        if len(self.key) != 2:
            raise invalid("Key must have 2 elements")
        return hashes.keyed_hasher(*self.key)


@op("data: T, method: string", "fingerprint: uint8", **OF_TEXT)
class Fingerprint(Op):
    """Eight bytes for each row."""

    def shape_rule(self, data: Spec, method: Spec) -> Shape:
        method.shape.with_rank(0)
        return Shape([data.shape.with_rank_at_least(1)[0], 8 if method.value == b"farmhash64" else None])

    def kernel(self, xp: Namespace, data: Array, method: Array) -> Array:
        if method.ndim or method.item() != b"farmhash64":
            raise invalid(f"Unsupported method: {method}")
        if not data.ndim:
            raise invalid("`data` should have at least one dimension")
        if data.dtype == object:
            data = hashes.fingerprints(data.ravel().tolist()).astype("<u8").reshape(data.shape)
            if data.size == len(data):
                return data.reshape(-1, 1).view(np.uint8)
        return hashes.fingerprints([row.tobytes() for row in data]).astype("<u8").reshape(-1, 1).view(np.uint8)
