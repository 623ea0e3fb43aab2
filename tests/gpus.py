"""Runs sessions on the machine's GPU or, if it has none, on PyTorch's CPU device in a GPU's place."""

import contextlib
import functools
from types import SimpleNamespace
from unittest import mock

import torch

from stillflow.backends import gpus
from stillflow.backends.gpu_namespace import Gpu, is_on_gpu
from stillflow.graph import nest
from stillflow.runtime.gpu import source
from stillflow.runtime.gpu.dispatch import Place
from tests.sessions import session_settings

_real = gpus.find


class _StandIn(Gpu):
    card = SimpleNamespace(name="stand-in", major=7, minor=5, total_memory=1 << 30)


@functools.cache
def _gpu(number):
    return Gpu("cuda:0") if _real().gpus else _StandIn("cpu")


def _refuse(*arguments, **options):
    raise AssertionError("a GPU's tensor was used as a NumPy array")


@contextlib.contextmanager
def with_gpus(count=1, device="cuda", **changes):
    """With `backend="torch"`, integers and scalars go to the GPU as well."""
    found = gpus.Found([_gpu(number) for number in range(count)])
    with (
        mock.patch.multiple(gpus, find=lambda: found, may_exist=lambda: True),
        mock.patch.object(torch.Tensor, "__array__", _refuse),
        session_settings(device=device, **changes),
    ):
        yield found.gpus


def fresh_tensors_checked():
    """As `fresh_outputs_checked`, for PyTorch's kernels, whose outputs a plan on the CPU writes over."""
    real = source.dispatch

    def dispatch(call, place, gpu, settings):
        function = real(call, place, gpu, settings)
        if not call.rule.traits.fresh or place is not Place.GPU:
            return function

        def checked(*arguments):
            arguments = nest.map_structure(gpu.put, arguments)
            results = function(*arguments)
            held = [each.untyped_storage().data_ptr() for each in nest.flatten(arguments) if is_on_gpu(each)]
            for result in nest.flatten(results):
                if is_on_gpu(result) and result.numel():
                    assert result.numel() == 1 or 0 not in result.squeeze().stride()
                    assert result.untyped_storage().data_ptr() not in held
                    held.append(result.untyped_storage().data_ptr())
            return results

        return checked

    return mock.patch.object(source, "dispatch", dispatch)
