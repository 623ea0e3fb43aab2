from stillflow.compat.rows import Row

_SAMPLING = "api.random.sampling"
_INITIALIZERS = "api.random.initializers"
_INTERNAL = "python.ops.random_ops"

ROWS = [
    Row("api.random.seeds", into="tf random python.framework.random_seed", names="get_seed set_random_seed"),
    Row(_SAMPLING, into=f"tf random {_INTERNAL}", names="truncated_normal multinomial"),
    Row(_SAMPLING, into=f"random {_INTERNAL}", names="categorical"),
    Row(_SAMPLING, into=_INTERNAL, names="parameterized_truncated_normal"),
    Row(
        _SAMPLING,
        into=f"tf {_INTERNAL}",
        names="random_uniform random_normal random_shuffle random_crop random_gamma random_poisson",
    ),
    Row(
        _SAMPLING,
        into="random",
        names="""uniform=random_uniform normal=random_normal shuffle=random_shuffle gamma=random_gamma
        poisson=random_poisson stateless_uniform stateless_normal stateless_truncated_normal stateless_categorical
        stateless_multinomial""",
    ),
    Row(
        _INITIALIZERS,
        into="tf python.ops.init_ops",
        names="""zeros_initializer=Zeros ones_initializer=Ones constant_initializer=Constant
        random_uniform_initializer=RandomUniform random_normal_initializer=RandomNormal
        truncated_normal_initializer=TruncatedNormal uniform_unit_scaling_initializer=UniformUnitScaling
        variance_scaling_initializer=VarianceScaling glorot_uniform_initializer=GlorotUniform
        glorot_normal_initializer=GlorotNormal orthogonal_initializer=Orthogonal""",
    ),
    Row(
        _INITIALIZERS,
        into="python.ops.init_ops",
        names="""Initializer Zeros Ones Constant RandomUniform RandomNormal TruncatedNormal UniformUnitScaling
        VarianceScaling GlorotUniform GlorotNormal Orthogonal Identity identity_initializer=Identity""",
    ),
    Row(
        _INITIALIZERS,
        into="initializers",
        names="""zeros=Zeros ones=Ones constant=Constant random_uniform=RandomUniform random_normal=RandomNormal
        truncated_normal=TruncatedNormal uniform_unit_scaling=UniformUnitScaling variance_scaling=VarianceScaling
        glorot_uniform=GlorotUniform glorot_normal=GlorotNormal orthogonal=Orthogonal identity=Identity""",
    ),
    Row(
        _INITIALIZERS, into="initializers python.ops.init_ops", names="he_normal he_uniform lecun_normal lecun_uniform"
    ),
    Row(
        _INITIALIZERS,
        into="contrib.layers contrib.layers.python.layers.initializers",
        names="""xavier_initializer xavier_initializer_conv2d=xavier_initializer
        variance_scaling_initializer=contrib_variance_scaling""",
    ),
]
