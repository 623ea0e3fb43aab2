"""The steps that slim's layers take before and after their arithmetic."""

from typing import Any

from stillflow.api.keras.ownership import add_new
from stillflow.api.layers.base import parts_of
from stillflow.api.nn.layouts import format_for
from stillflow.api.slim.utils import collect_named_outputs, get_variable_collections
from stillflow.api.slim.variables import model_variable
from stillflow.api.variables.open_scopes import AUTO_REUSE
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection_ref


def layer_scope(scope: Any, default_name: str, inputs: Any, reuse: Any, **renamed: str) -> variable_scope:
    """A scope in which a `tf.layers` layer makes model variables, under slim's names."""

    def as_model_variable(getter: Any, name: str, reuse: Any = None, validate_shape: bool = True, **rest: Any) -> Any:
        folder, slash, last = name.rpartition("/")
        extra = {"validate_shape": validate_shape, "constraint": rest.pop("constraint", None)}
        return model_variable(
            folder + slash + renamed.get(last, last),
            custom_getter=lambda *args, **kwargs: getter(*args, **kwargs, **extra),
            **rest,
        )

    if scope is not None and not reuse and Change.SLIM_SHARES_BY_NAME and not Change.SLIM_SHARES_ON_REQUEST:
        reuse = AUTO_REUSE
    return variable_scope(scope, default_name, [inputs], reuse=reuse, custom_getter=as_model_variable)


def in_scope(scope: Any, inputs: Any, reuse: Any) -> dict[str, Any]:
    """The keywords that make a layer use an open scope as its own."""
    return {"name": scope.name, "dtype": inputs.dtype.base_dtype, "_scope": scope, "_reuse": reuse}


def collect(variables_collections: Any, role: str, *variables: Any) -> None:
    parts = [part for variable in variables if variable is not None for part in parts_of(variable)]
    for key in get_variable_collections(variables_collections, role) or ():
        add_new(get_collection_ref(key), parts)


def finish(outputs: Any, scope: Any, options: dict[str, Any]) -> Any:
    """Normalizes, activates and collects the outputs, as the arguments of the layer's function ask."""
    if options.get("normalizer_fn") is not None:
        outputs = options["normalizer_fn"](outputs, **options["normalizer_params"] or {})
    if options["activation_fn"] is not None:
        outputs = options["activation_fn"](outputs)
    return collect_named_outputs(options["outputs_collections"], scope.name, outputs)


def channel_order(data_format: str | None, spatial_rank: int | None = None) -> str:
    """The `tf.layers` word for a format, which must be one of this rank if a rank is given."""
    if spatial_rank is None:
        try:
            data_format = format_for(data_format, 2)
        except ValueError:
            raise ValueError(f"Invalid data_format: {data_format!r}") from None
    first, last = (format_for(like, spatial_rank or 2) for like in ("NCHW", "NHWC"))
    if data_format not in (first, last):
        raise ValueError(f"data_format has to be either {first} or {last}.")
    return "channels_first" if data_format == first else "channels_last"
