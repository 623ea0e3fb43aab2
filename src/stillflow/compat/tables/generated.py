from stillflow.compat.rows import Fallback

# Every module has every op, so a newly declared one needs no row.
_FAMILIES = """array audio bitwise candidate_sampling control_flow ctc data_flow dataset experimental_dataset functional
image io linalg list logging lookup manip math nn parsing random resource_variable script set sparse state
stateless_random string"""
_MODULES = " ".join(f"python.ops.gen_{family}_ops" for family in _FAMILIES.split())
_ELSEWHERE = "python.training.gen_training_ops contrib.image.ops.gen_image_ops python.ops.io_ops"

# The hand-written modules import all of their generated twins.
_HAND_WRITTEN = "array control_flow data_flow image linalg math nn parsing resource_variable state string"
_TWINS = " ".join(f"python.ops.{family}_ops" for family in _HAND_WRITTEN.split())

ROWS = [Fallback("stillflow.api.generated_ops", into=f"{_MODULES} {_TWINS} {_ELSEWHERE}")]
