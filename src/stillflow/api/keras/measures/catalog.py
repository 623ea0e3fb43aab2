"""Finding a metric by its name."""

from typing import Any

from stillflow.api.keras import losses
from stillflow.api.keras.catalogs import Catalog, by_name
from stillflow.api.keras.measures import confusion, means
from stillflow.api.keras.metrics import Mean, Sum


def _defined_in(module: Any) -> dict[str, Any]:
    return {
        name: value for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__
    }


_CATALOG = Catalog(
    "metric function", losses.FUNCTIONS | by_name(Mean, Sum) | _defined_in(means) | _defined_in(confusion)
)
get_metric = _CATALOG.resolve
