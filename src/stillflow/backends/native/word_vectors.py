"""word2vec's inner loop as machine code. Each step reads what the last one wrote, so NumPy cannot batch them."""

import ctypes
import functools
import threading
from typing import Any

import numpy as np

from stillflow.backends.native import jit

_LINE = 16  # floats in a cache line
_AHEAD = 3  # targets between a row's prefetch and its use
_TRAIN = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, ctypes.c_int64, ctypes.c_int64, ctypes.c_float)
_compiling = threading.Lock()


def _module(width: int) -> str:
    row = f"<{width} x float>"

    def address(name: str, table: str, words: str, place: str) -> str:
        return f"""%{name}.at = getelementptr i32, ptr {words}, i64 {place}
          %{name}.word = load i32, ptr %{name}.at
          %{name} = getelementptr [{width} x float], ptr {table}, i32 %{name}.word"""

    prefetches = "\n".join(
        f"""%line{offset} = getelementptr float, ptr %coming, i64 {offset}
          call void @llvm.prefetch.p0(ptr %line{offset}, i32 1, i32 3, i32 1)"""
        for offset in range(0, width + _LINE - 1, _LINE)
    )
    return f"""
        declare float @llvm.vector.reduce.fadd.v{width}f32(float, {row})
        declare float @llvm.exp.f32(float)
        declare i64 @llvm.smin.i64(i64, i64)
        declare void @llvm.prefetch.p0(ptr, i32, i32, i32)

        define void @train(ptr %w_in, ptr %w_out, ptr %examples, ptr %targets, i64 %count, i64 %each, float %rate) {{
        entry:
          %total = mul i64 %count, %each
          %last = sub i64 %total, 1
          br label %pair
        pair:
          %i = phi i64 [0, %entry], [%next_i, %pair_end]
          {address("in", "%w_in", "%examples", "%i")}
          %source = load {row}, ptr %in, align 4
          %first = mul i64 %i, %each
          %end = add i64 %first, %each
          {address("true", "%w_out", "%targets", "%first")}
          br label %target
        target:
          %j = phi i64 [%first, %pair], [%next_j, %target_end]
          %change = phi {row} [zeroinitializer, %pair], [%next_change, %target_end]
          %far = add i64 %j, {_AHEAD}
          %ahead = call i64 @llvm.smin.i64(i64 %far, i64 %last)
          {address("coming", "%w_out", "%targets", "%ahead")}
          {prefetches}
          {address("out", "%w_out", "%targets", "%j")}
          %is_first = icmp eq i64 %j, %first
          %differs = icmp ne i32 %out.word, %true.word
          %counts = or i1 %is_first, %differs
          br i1 %counts, label %update, label %target_end
        update:
          %old = load {row}, ptr %out, align 4
          %products = fmul contract {row} %source, %old
          %dot = call reassoc contract float @llvm.vector.reduce.fadd.v{width}f32(float -0.0, {row} %products)
          %sign = select i1 %is_first, float 1.0, float -1.0
          %margin = fmul float %sign, %dot
          %odds = call float @llvm.exp.f32(float %margin)
          %divisor = fadd float %odds, 1.0
          %signed_rate = fmul float %sign, %rate
          %step = fdiv float %signed_rate, %divisor
          %lane = insertelement {row} poison, float %step, i64 0
          %steps = shufflevector {row} %lane, {row} poison, <{width} x i32> zeroinitializer
          %pull = fmul contract {row} %steps, %old
          %changed = fadd contract {row} %change, %pull
          %push = fmul contract {row} %steps, %source
          %new = fadd contract {row} %old, %push
          store {row} %new, ptr %out, align 4
          br label %target_end
        target_end:
          %next_change = phi {row} [%change, %target], [%changed, %update]
          %next_j = add i64 %j, 1
          %more_targets = icmp slt i64 %next_j, %end
          br i1 %more_targets, label %target, label %pair_end
        pair_end:
          %before = load {row}, ptr %in, align 4
          %after = fadd {row} %before, %next_change
          store {row} %after, ptr %in, align 4
          %next_i = add i64 %i, 1
          %more_pairs = icmp slt i64 %next_i, %count
          br i1 %more_pairs, label %pair, label %done
        done:
          ret void
        }}"""


@functools.cache
def _library(width: int) -> Any:
    with _compiling:
        return jit.load(_module(width), ["train"], {})


def train_pairs(w_in: np.ndarray, w_out: np.ndarray, examples: np.ndarray, targets: np.ndarray, rate: float) -> None:
    """The tables are contiguous float32, and the words are int32 and within them. Nothing here checks that."""
    if targets.size:
        library = _library(w_in.shape[1])
        arrays = w_in, w_out, np.ascontiguousarray(examples), np.ascontiguousarray(targets)
        _TRAIN(library["train"])(*(array.ctypes.data for array in arrays), *targets.shape, rate)
