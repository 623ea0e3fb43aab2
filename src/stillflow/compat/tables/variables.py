from stillflow.compat.rows import Row

_VARIABLES = "python.ops.variables"
_SCOPE = "python.ops.variable_scope"
_RESOURCE = "python.ops.resource_variable_ops"

ROWS = [
    Row("api.variables.scopes", into="python.ops.variable_scope", names="_pure_variable_scope=pure_variable_scope"),
    Row("api.variables.variable", into="tf", names="Variable"),
    Row("api.variables.internal_class", into=_VARIABLES, names="Variable", cached=False),
    Row(
        "api.variables.variable", into=f"tf {_VARIABLES} {_SCOPE}", names="VariableSynchronization VariableAggregation"
    ),
    Row(
        "api.variables.variable",
        into=_VARIABLES,
        names="RefVariable VariableV1=Variable VariableAggregationV2=VariableAggregation",
    ),
    Row("api.variables.resource", into=_RESOURCE, names="ResourceVariable is_resource_variable"),
    Row(
        "api.variables.creation",
        into=f"tf {_SCOPE}",
        names="enable_resource_variables disable_resource_variables resource_variables_enabled variable_creator_scope",
    ),
    Row("api.variables.creation", into=_SCOPE, names="variable=create_variable"),
    Row("api.variables.assignments", into="python.ops.state_ops", names="variable_op variable_op_v2"),
    Row("api.generated_ops", into=_RESOURCE, names="create_variable_op=assign_variable_op"),
    Row("api.variables.assignments", into="tf python.ops.state_ops", names="assign assign_add assign_sub count_up_to"),
    Row(
        "api.variables.initialization",
        into=f"tf {_VARIABLES}",
        names="""global_variables local_variables trainable_variables model_variables moving_average_variables
        variables_initializer global_variables_initializer local_variables_initializer is_variable_initialized
        report_uninitialized_variables assert_variables_initialized all_variables=global_variables
        initialize_variables=variables_initializer initialize_all_variables=global_variables_initializer
        initialize_local_variables=local_variables_initializer""",
    ),
    Row("api.variables.initialization", into=_VARIABLES, names="_all_saveable_objects=all_saveable_objects"),
    Row("api.variables.initialization", into="python.ops.state_ops", names="is_variable_initialized"),
    Row(
        "api.variables.initialization",
        into="tf python.ops.lookup_ops",
        names="tables_initializer initialize_all_tables=tables_initializer",
    ),
    Row(
        "api.variables.initialization",
        into="initializers",
        names="""global_variables=global_variables_initializer local_variables=local_variables_initializer
        variables=variables_initializer tables_initializer""",
    ),
    Row("api.variables.open_scopes", into=f"tf {_SCOPE}", names="VariableScope AUTO_REUSE get_variable_scope"),
    Row(
        "api.variables.scopes",
        into=f"tf {_SCOPE}",
        names="variable_scope variable_op_scope get_variable get_local_variable no_regularizer",
    ),
    Row("api.variables.partitioned", into=_VARIABLES, names="PartitionedVariable"),
    Row("api.variables.slice_info", into=_SCOPE, names="_PartitionInfo=PartitionInfo"),
    Row(
        "api.variables.partitioners",
        into="tf python.ops.partitioned_variables",
        names="""fixed_size_partitioner min_max_variable_partitioner variable_axis_size_partitioner
        create_partitioned_variables""",
    ),
    Row("api.variables.store", into=_SCOPE, names="_get_default_variable_store=default_store"),
    Row("api.variables.templates", into="tf python.ops.template", names="make_template"),
    Row("api.variables.templates", into="python.ops.template", names="Template"),
]
