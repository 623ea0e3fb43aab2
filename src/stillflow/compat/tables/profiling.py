"""Device lists, timelines and model analysis."""

from stillflow.compat.rows import Row

ROWS = [
    Row("api.devices", into="python.client.device_lib", names="list_local_devices"),
    Row("api.profiling.timeline", into="python.client.timeline", names="Timeline"),
]
