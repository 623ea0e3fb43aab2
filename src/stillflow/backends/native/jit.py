"""Turns the text of a module into machine code in this process."""

from __future__ import annotations

import functools
import hashlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite
from llvmlite import binding

from stillflow.backends.native import cache
from stillflow.backends.native.processor import host

_libraries = itertools.count()


def _machine(careful: bool = True) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(
        host().name, host().features, opt=int(careful), reloc="pic", codemodel="small", jit=True
    )


_compiler = functools.cache(_machine)


@functools.cache
def _linker() -> Any:
    return binding.create_lljit_compiler(_machine(), use_jit_link=True)


def _object_code(text: str, careful: bool) -> bytes:
    machine = _compiler(careful)
    with binding.parse_assembly(f'target triple = "{machine.triple}"\n{text}') as module:
        module.data_layout = str(machine.target_data)
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()  # Puts the variables of kernels in registers.
        passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
        return machine.emit_object(module)


def _cached(text: str, careful: bool) -> bytes:
    name = hashlib.sha256(repr((llvmlite.__version__, binding.get_process_triple(), host(), careful, text)).encode())
    return cache.fetch(name.hexdigest(), lambda: _object_code(text, careful))


def load(text: str, exports: Sequence[str], imports: Mapping[str, int], hasty: str = "") -> Any:
    """A library that maps each export to its address. The code lives as long as it does.

    `hasty` is a second module, for code that is long and runs little. It is compiled with no optimisation.
    """
    builder = binding.JITLibraryBuilder().add_object_img(_cached(text, careful=True)).add_current_process()
    if hasty:
        builder.add_object_img(_cached(hasty, careful=False))
    for symbol in exports:
        builder.export_symbol(symbol)
    for symbol, address in imports.items():
        builder.import_symbol(symbol, address)
    return builder.link(_linker(), f"library{next(_libraries)}")
