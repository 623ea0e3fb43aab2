"""`tf.errors`."""

from stillflow.compat.rows import Row

ROWS = [
    Row("graph.errors", into="tf", names="OpError"),
    Row(
        "graph.errors",
        into="errors python.framework.errors python.framework.errors_impl",
        names="""OpError AbortedError AlreadyExistsError CancelledError DataLossError DeadlineExceededError
        FailedPreconditionError InternalError InvalidArgumentError NotFoundError OutOfRangeError PermissionDeniedError
        ResourceExhaustedError UnauthenticatedError UnavailableError UnimplementedError UnknownError
        OK ABORTED ALREADY_EXISTS CANCELLED DATA_LOSS DEADLINE_EXCEEDED FAILED_PRECONDITION INTERNAL INVALID_ARGUMENT
        NOT_FOUND OUT_OF_RANGE PERMISSION_DENIED RESOURCE_EXHAUSTED UNAUTHENTICATED UNAVAILABLE UNIMPLEMENTED UNKNOWN
        error_code_from_exception_type exception_type_from_error_code""",
    ),
    Row(
        "graph.errors",
        into="python.framework.errors python.framework.errors_impl",
        names="InaccessibleTensorError OperatorNotAllowedInGraphError",
    ),
]
