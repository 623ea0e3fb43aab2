"""The four kinds of iterator, and `Optional`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stillflow.api.data import nest, specs
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.functions import Function, add_to_library
from stillflow.graph.scopes import add_to_collection, get_default_graph, name_scope
from stillflow.ops import Operation, Tensor, raw

if TYPE_CHECKING:
    from stillflow.api.data.dataset import Dataset

GLOBAL_ITERATORS = "iterators"


class Iterator(specs.HasElements):
    def __init__(
        self,
        iterator_resource: Tensor,
        initializer: Operation | None,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self._element_spec = specs.from_legacy(output_types, output_shapes, output_classes)
        self._string_handle = raw.IteratorToStringHandle(iterator_resource)
        add_to_collection(GLOBAL_ITERATORS, iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any, output_shapes: Any = None, shared_name: str | None = None, output_classes: Any = None
    ) -> Iterator:
        attrs = specs.flat_attrs(specs.from_legacy(output_types, output_shapes, output_classes))
        resource = raw.IteratorV2(shared_name=shared_name, **attrs)
        return Iterator(resource, None, output_types, output_shapes, output_classes)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        attrs = specs.flat_attrs(specs.from_legacy(output_types, output_shapes, output_classes))
        resource = raw.IteratorFromStringHandleV2(convert_to_tensor(string_handle, dtypes.string), **attrs)
        return Iterator(resource, None, output_types, output_shapes, output_classes)

    @staticmethod
    def from_dataset(dataset: Dataset, shared_name: str | None = None) -> Iterator:
        """As in 1.2 and 1.3."""
        return make_initializable_iterator(dataset, shared_name)

    @property
    def element_spec(self) -> Any:
        return self._element_spec

    @property
    def initializer(self) -> Operation:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        nest.assert_same_structure(self.element_spec, dataset.element_spec)
        for ours, theirs in zip(nest.flatten(self.element_spec), nest.flatten(dataset.element_spec)):
            if not ours.is_compatible_with(theirs):
                differs = "classes" if type(ours) is not type(theirs) else "types"
                if differs == "types" and ours.legacy()[0] == theirs.legacy()[0]:
                    differs = "shapes"
                wanted, given = getattr(self, f"output_{differs}"), getattr(dataset, f"output_{differs}")
                raise TypeError(
                    f"Expected output {differs}{' compatible with' * (differs == 'shapes')} {wanted!r} "
                    f"but got dataset with output {differs} {given!r}."
                )
        with name_scope(name, "make_initializer") as scope:
            return raw.MakeIterator(dataset._variant_tensor, self._iterator_resource, name=scope)

    def get_next(self, name: str | None = None) -> Any:
        attrs = specs.flat_attrs(self.element_spec)
        return specs.from_tensors(self.element_spec, raw.IteratorGetNext(self._iterator_resource, name=name, **attrs))

    def string_handle(self, name: str | None = None) -> Tensor:
        return self._string_handle if name is None else raw.IteratorToStringHandle(self._iterator_resource, name=name)


def _check_graph(dataset: Dataset) -> None:
    graph = get_default_graph()
    if dataset._graph is not graph and not graph.building_function:
        raise ValueError(
            "The graph of the iterator is different from the graph that the Dataset was created in. If you are using "
            "the Estimator API, make sure that no part of the dataset is defined outside the `input_fn`."
        )


def _iterator_over(dataset: Dataset, resource: Tensor, initializer: Operation | None) -> Iterator:
    return Iterator(resource, initializer, dataset.output_types, dataset.output_shapes, dataset.output_classes)


def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    _check_graph(dataset)
    resource = raw.IteratorV2(shared_name=shared_name, **specs.flat_attrs(dataset.element_spec))
    return _iterator_over(dataset, resource, raw.MakeIterator(dataset._variant_tensor, resource))


def make_one_shot_iterator(dataset: Dataset) -> Iterator:
    _check_graph(dataset)
    factory = Function("_make_dataset", [], [dataset._variant_tensor])
    for op in factory.body():
        if op.type == "Placeholder" or op.rule.traits.once:
            kind = "placeholder" if op.type == "Placeholder" else "stateful node"
            raise ValueError(
                "Failed to create a one-shot iterator for a dataset. `Dataset.make_one_shot_iterator()` does not "
                "support datasets that capture stateful objects or placeholders: use `make_initializable_iterator()`. "
                f"Cannot capture a {kind} (name:{op.name}, type:{op.type}) by value."
            )
    add_to_library(dataset._graph, factory)
    resource = raw.OneShotIterator(dataset_factory=factory, **specs.flat_attrs(dataset.element_spec))
    return _iterator_over(dataset, resource, None)


class Optional:
    """A value that may be absent, which a run finds out."""

    def __init__(self, variant_tensor: Tensor, value_structure: Any) -> None:
        self._variant_tensor, self.value_structure = variant_tensor, value_structure

    @staticmethod
    def from_value(value: Any) -> Optional:
        value = specs.normalize(value)
        spec = specs.spec_of(value)
        return Optional(raw.OptionalFromValue(specs.to_tensors(spec, value)), spec)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        return Optional(raw.OptionalNone(), value_structure)

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.value_structure)

    def has_value(self, name: str | None = None) -> Tensor:
        return raw.OptionalHasValue(self._variant_tensor, name=name)

    def get_value(self, name: str | None = None) -> Any:
        tensors = raw.OptionalGetValue(self._variant_tensor, name=name, **specs.flat_attrs(self.value_structure))
        return specs.from_tensors(self.value_structure, tensors)


class OptionalSpec(specs.ContainerSpec):
    value_type = Optional

    def unpacked(self, tensor: Tensor) -> Optional:
        return Optional(tensor, self._element_spec)


def get_next_as_optional(iterator: Iterator) -> Optional:
    attrs = specs.flat_attrs(iterator.element_spec)
    return Optional(raw.IteratorGetNextAsOptional(iterator._iterator_resource, **attrs), iterator.element_spec)
