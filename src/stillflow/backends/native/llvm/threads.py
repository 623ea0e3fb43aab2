"""The pool of threads that share a kernel's parts, and a program's entry point.

Each worker has a cache line, in which the running thread offers it one part. A part that its worker has not taken by
the time that the running thread is free is taken back, so on a busy machine nobody waits for a thread with no core.
A kernel is cut into the same parts however many threads take them, so its results are always the same.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from stillflow.backends.native.llvm.code import Code, Number
from stillflow.backends.native.processor import host

WORDS_OF_A_WORKER = 16
_STATE, _KERNEL, _ARGUMENTS, _PART, _PARTS, LOCK = range(6)
_IDLE, _OFFERED, _TAKEN, _ASLEEP = range(4)
_SPINS_BEFORE_SLEEP = 8192  # some hundreds of microseconds, which bridge the gaps between kernels and between runs
_SPINS_BEFORE_YIELDING = 2048
_FLUSH_SUBNORMALS = 0x8040  # in the x86 register MXCSR


@contextlib.contextmanager
def _flushing_subnormals(code: Code) -> Iterator[None]:
    """As TensorFlow does. Some processors take a hundred times longer over such numbers."""
    if not host().is_x86:
        yield
        return
    saved, changed = code.variable("i32"), code.variable("i32")
    code.call("void", "llvm.x86.sse.stmxcsr", f"ptr {saved}")
    flushing = code.let(f"or i32 {code.let(f'load i32, ptr {saved}')}, {_FLUSH_SUBNORMALS}")
    code.do(f"store i32 {flushing}, ptr {changed}")
    code.call("void", "llvm.x86.sse.ldmxcsr", f"ptr {changed}")
    yield
    code.call("void", "llvm.x86.sse.ldmxcsr", f"ptr {saved}")


def entry_point(code: Code) -> str:
    with _flushing_subnormals(code):
        stop = code.let("call i64 @steps(ptr %cells, i64 %resume)")
    return code.function("i64 @main(ptr %cells, i64 %resume) nounwind", f"ret i64 {stop}")


def pool_module() -> str:
    declarations: set[str] = set()
    functions = [write(Code(declarations)) for write in (_serve, _share)]
    return "\n".join([*sorted(declarations), *functions])


def _pause(code: Code) -> None:
    if host().is_x86:
        code.call("void", "llvm.x86.sse2.pause")


def _state_is(code: Code, worker: str, state: int) -> str:
    return code.let(f"icmp eq i64 {code.let(f'load atomic i64, ptr {worker} acquire, align 8')}, {state}")


def _changes(code: Code, worker: str, old: int, new: int) -> str:
    return code.let(
        f"extractvalue {{i64, i1}} {code.let(f'cmpxchg ptr {worker}, i64 {old}, i64 {new} acq_rel acquire')}, 1"
    )


def _field(code: Code, worker: str, field: int, kind: str) -> str:
    return code.let(f"load {kind}, ptr {code.address(worker, field, 'i64')}")


def _serve(code: Code) -> str:
    """`void serve(ptr worker)` is a worker's whole life."""
    with _flushing_subnormals(code):
        code.label("again")
        with code.loop(0, _SPINS_BEFORE_SLEEP):
            with (
                code.when(_state_is(code, "%worker", _OFFERED)),
                code.when(_changes(code, "%worker", _OFFERED, _TAKEN)),
            ):
                kernel, arguments = (_field(code, "%worker", field, "ptr") for field in (_KERNEL, _ARGUMENTS))
                part, parts = (_field(code, "%worker", field, "i64") for field in (_PART, _PARTS))
                code.do(f"call void {kernel}(ptr {arguments}, i64 {part}, i64 {parts})")
                code.do(f"store atomic i64 {_IDLE}, ptr %worker release, align 8")
                code.leave("br label %again")
            _pause(code)
        with code.when(_changes(code, "%worker", _IDLE, _ASLEEP)):
            code.call("i32", "PyThread_acquire_lock", f"ptr {_field(code, '%worker', LOCK, 'ptr')}", "i32 1")
        code.leave("br label %again")
    return code.function("void @serve(ptr %worker) nounwind")


def _share(code: Code) -> str:
    """`void share(ptr kernel, ptr arguments, i64 parts, ptr workers)`. With no workers, it runs each part itself."""

    def run(part: Number) -> None:
        code.do(f"call void %kernel(ptr %arguments, i64 {part}, i64 %parts)")

    def worker_for(part: Number) -> str:
        return code.address("%workers", code.multiply(code.add(part, -1), WORDS_OF_A_WORKER), "i64")

    with code.when(code.let("icmp eq ptr %workers, null")):
        with code.loop(0, "%parts") as part:
            run(part)
        code.leave("ret void")
    with code.loop(1, "%parts") as part:
        worker = worker_for(part)
        job = {_KERNEL: "ptr %kernel", _ARGUMENTS: "ptr %arguments", _PART: f"i64 {part}", _PARTS: "i64 %parts"}
        for field, value in job.items():
            code.do(f"store {value}, ptr {code.address(worker, field, 'i64')}")
        before = code.let(f"atomicrmw xchg ptr {worker}, i64 {_OFFERED} acq_rel")
        with code.when(code.let(f"icmp eq i64 {before}, {_ASLEEP}")):
            code.call("void", "PyThread_release_lock", f"ptr {_field(code, worker, LOCK, 'ptr')}")
    run(0)
    with code.loop(1, "%parts") as part, code.when(_changes(code, worker_for(part), _OFFERED, _IDLE)):
        run(part)
    with code.loop(1, "%parts") as part:
        worker = worker_for(part)
        with code.loop(0, 1 << 62) as spins:
            with code.when(code.let(f"xor i1 {_state_is(code, worker, _TAKEN)}, true")):
                code.leave("br label %finished")
            _pause(code)
            with code.when(code.let(f"icmp sgt i64 {spins}, {_SPINS_BEFORE_YIELDING}")):
                code.call("i32", "yield_core")
        code.label("finished")
    return code.function("void @share(ptr %kernel, ptr %arguments, i64 %parts, ptr %workers) nounwind")
