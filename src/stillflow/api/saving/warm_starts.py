"""Makes variables take their first values from a checkpoint."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from stillflow.api.random.initializers import Zeros
from stillflow.api.saving.keys import substitutes
from stillflow.api.saving.reading import prefix_of
from stillflow.api.saving.saveables import VariableSaveable, op_list_to_dict
from stillflow.api.variables.initialization import global_variables, trainable_variables
from stillflow.api.variables.partitioned import parts_of
from stillflow.api.variables.slice_info import SaveSliceInfo
from stillflow.api.variables.store import default_store
from stillflow.api.variables.variable import Variable
from stillflow.formats.checkpoints import CheckpointReader
from stillflow.formats.paths import AnyPath, local_path
from stillflow.formats.plain_records import read_lines
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.errors import NotFoundError, invalid
from stillflow.graph.scopes import colocate_with, init_scope, name_scope
from stillflow.ops import Shape, Tensor, raw


def init_from_checkpoint(ckpt_dir_or_file: AnyPath, assignment_map: Mapping[str, Any]) -> None:
    """Maps a key to a variable, its parts or its name, or maps "old_scope/" to "new_scope/"."""
    reader = CheckpointReader(prefix_of(ckpt_dir_or_file))
    pairs = [pair for key in sorted(assignment_map) for pair in _assignments(key, assignment_map[key])]
    keys = {key for key, _ in pairs}
    missing = {key: (part.dtype.base_dtype, _full_shape(part)) for key, part in pairs if key not in reader}
    try:
        renamed = substitutes(reader, missing, keys) if missing else {}
    except NotFoundError as error:
        raise ValueError(f"A tensor is not found in the checkpoint: {error}") from None
    for key, part in pairs:
        key, info = renamed.get(key, key), part._save_slice_info
        if not _full_shape(part).is_compatible_with(Shape(reader.shape(key))):
            raise ValueError(
                f"Shape of variable {part.name} ({_full_shape(part)}) doesn't match with shape of tensor {key} "
                f"({list(reader.shape(key))}) from checkpoint reader."
            )
        with part.graph.as_default(), init_scope():
            _start_from(part, _stored(reader, key, info.spec if info else "", part))


def contrib_init_from_checkpoint(checkpoint_dir: AnyPath, assignment_map: Mapping[str, Any]) -> None:
    init_from_checkpoint(checkpoint_dir, assignment_map)


def _assignments(key: str, target: Any) -> list[tuple[str, Variable]]:
    store = default_store()
    if isinstance(target, str):
        if target not in store._vars and target not in store._partitioned_vars:
            return _assignments_in_scope(key, target, store._vars)
        target = store._vars[target] if target in store._vars else store._partitioned_vars[target]
    if not all(isinstance(part, Variable) for part in parts_of(target)):
        raise TypeError(f"{key!r} must be mapped to a variable, its parts or a name, not to {target!r}")
    return [(key, part) for part in parts_of(target)]


def _assignments_in_scope(key: str, target: str, variables: Mapping[str, Any]) -> list[tuple[str, Variable]]:
    scope = target.rpartition("/")[0]
    if not key.endswith("/"):
        raise ValueError(
            f"Assignment map with scope only name {scope} should map to scope only {key}. "
            f"Should be 'scope/': 'other_scope/'. No variable that get_variable made is named {target!r}."
        )
    pairs = []
    for name, variable in variables.items():
        if not scope or name.startswith(f"{scope}/"):
            whole = re.sub(r"/part_\d+$", "", name) if variable._save_slice_info else name
            rest = whole[len(scope) + 1 :] if scope else whole
            pairs.append((("" if key == "/" else key) + rest if rest else key[:-1], variable))
    return pairs


def _full_shape(variable: Any) -> Shape:
    info = variable._save_slice_info
    return Shape(map(int, info.full_shape)) if info else variable._as_graph_element().static_shape


def _stored(reader: CheckpointReader, key: str, slice_spec: str, variable: Any) -> Tensor:
    with name_scope(None):
        types = [variable.dtype.base_dtype]
        return raw.RestoreV2(reader.prefix, [key], [slice_spec], dtypes=types, name="checkpoint_initializer")[0]


def _start_from(variable: Any, value: Tensor) -> None:
    value.set_shape(variable.shape)
    with colocate_with(variable), name_scope(f"{variable.op.name}/"):
        assigned = VariableSaveable(variable, "", variable.op.name).restore([value], None)
    variable._initializer_op = getattr(assigned, "op", assigned)
    variable._initial_value = variable._safe_initial_value = value


class _VocabFields(NamedTuple):
    new_vocab: Any
    new_vocab_size: int
    num_oov_buckets: int
    old_vocab: Any
    old_vocab_size: int = -1
    backup_initializer: Any = None
    axis: int = 0


class VocabInfo(_VocabFields):
    """Says that a matrix's rows, or with `axis=1` its columns, follow the lines of a vocabulary file."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if self.axis not in (0, 1):
            raise ValueError(f"The only supported values for the axis argument are 0 and 1. Provided axis: {self.axis}")


def warm_start(
    ckpt_to_initialize_from: AnyPath,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """A pattern picks among trainable variables, a list of them among all, and None those with a vocabulary."""
    vocabularies, old_names = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
    chosen = op_list_to_dict(_chosen(vars_to_warm_start), convert_variable_to_tensor=False)
    for argument, given in ("var_name_to_prev_var_name", old_names), ("var_name_to_vocab_info", vocabularies):
        if unused := sorted(given.keys() - chosen.keys()):
            raise ValueError(f"You provided the following variables in {argument} that were not used: {unused}.")
    prefix, plain = prefix_of(ckpt_to_initialize_from), {}  # type: ignore[var-annotated]
    for name, variable in chosen.items():
        if name in vocabularies:
            _start_by_vocabulary(CheckpointReader(prefix), old_names.get(name, name), variable, vocabularies[name])
        elif vars_to_warm_start is not None:
            plain.setdefault(old_names.get(name, name), []).extend(parts_of(variable))
    init_from_checkpoint(prefix, plain)


def _chosen(wanted: Any) -> list[Any]:
    if wanted is None or isinstance(wanted, str):
        return trainable_variables(wanted)
    if isinstance(wanted, list) and all(isinstance(item, str) for item in wanted):
        return list(dict.fromkeys(variable for pattern in wanted for variable in global_variables(pattern)))
    if isinstance(wanted, list) and all(isinstance(item, Variable) for item in wanted):
        return wanted
    raise ValueError(f"`vars_to_warm_start` must be a string, a list of all strings or all variables. Given: {wanted}")


def _words(path: AnyPath, count: int) -> list[bytes]:
    words = [line.removeprefix(codecs.BOM_UTF8) for line in read_lines(local_path(path))]
    if count > len(words):
        raise invalid(
            f"The vocabulary {local_path(path)} has {len(words)} lines, fewer than its stated size of {count}"
        )
    return words if count < 0 else words[:count]


def sources_of(vocab: VocabInfo) -> list[int | None]:
    """For each new id, the old one of its word, if there was one."""
    old_ids = {word: index for index, word in enumerate(_words(vocab.old_vocab, vocab.old_vocab_size))}
    sources = [old_ids.get(word) for word in _words(vocab.new_vocab, vocab.new_vocab_size)]
    return sources + [None] * vocab.num_oov_buckets


def _start_by_vocabulary(reader: CheckpointReader, key: str, variable: Any, vocab: VocabInfo) -> None:
    sources, axis, old_shape = sources_of(vocab), vocab.axis, reader.shape(key)
    if len(old_shape) != 2 or any(source is not None and source >= old_shape[axis] for source in sources):
        raise ValueError(
            f"{key!r} has the shape {list(old_shape)}, which does not fit the vocabulary {vocab.old_vocab}"
        )
    expected = [len(sources), old_shape[1]] if axis == 0 else [old_shape[0], len(sources)]
    for part in parts_of(variable):
        if _full_shape(part) != Shape(expected):
            raise ValueError(f"{part.name} has the shape {_full_shape(part)}, but its vocabulary gives {expected}")
        info = part._save_slice_info or SaveSliceInfo(key, expected, [0, 0], expected)
        wanted = sources[info.var_offset[axis] :][: info.var_shape[axis]]
        # The part may be cut along the other axis too, where it lines up with the old matrix.
        old = SaveSliceInfo(key, old_shape, list(info.var_offset), list(info.var_shape))
        old.var_offset[axis], old.var_shape[axis] = 0, old_shape[axis]
        with part.graph.as_default(), init_scope(), name_scope(f"{part.op.name}/warm_start/"):
            _start_from(part, remapped(_stored(reader, key, old.spec, part), old.var_shape, wanted, vocab))


def remapped(old: Tensor, old_shape: list[int], sources: list[int | None], vocab: VocabInfo) -> Tensor:
    fresh_shape = list(old_shape)
    fresh_shape[vocab.axis] = sources.count(None)
    if math.prod(fresh_shape):
        fresh = convert_to_tensor((vocab.backup_initializer or Zeros())([math.prod(fresh_shape), 1]))
        old = raw.ConcatV2([old, raw.Cast(raw.Reshape(fresh, fresh_shape), DstT=old.dtype)], vocab.axis)
    fresh_ids = iter(range(old_shape[vocab.axis], old_shape[vocab.axis] + len(sources)))
    ids = [next(fresh_ids) if source is None else source for source in sources]
    return raw.GatherV2(old, constant(ids, dtypes.int64), vocab.axis)
