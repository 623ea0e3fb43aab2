"""Monitored sessions, hooks, the supervisor, and the training and evaluation loops of contrib."""

from stillflow.compat.rows import Alias, Row

_TRAIN = "train python.training.training"
_HOOKS = "python.training.basic_session_run_hooks"
_MONITORED = "python.training.monitored_session"
_PUBLIC_HOOKS = f"{_TRAIN} estimator {_HOOKS}"
_CONTRIB_TRAINING = "contrib.training contrib.training.python.training.training"
_CONTRIB_EVALUATION = "contrib.training contrib.training.python.training.evaluation"
_LEARNING = "contrib.slim.python.slim.learning"
_EVALUATION = "contrib.slim.python.slim.evaluation"

ROWS = [
    Row(
        "api.monitored.hooks.protocol",
        into=f"{_PUBLIC_HOOKS} python.training.session_run_hook",
        names="SessionRunHook SessionRunArgs SessionRunContext SessionRunValues",
    ),
    Row("api.monitored.hooks.timer", into=_PUBLIC_HOOKS, names="SecondOrStepTimer"),
    Row("api.monitored.hooks.timer", into=_HOOKS, names="NeverTriggerTimer _SecondOrStepTimer=SecondOrStepTimer"),
    Row(
        "api.monitored.hooks.control",
        into=_PUBLIC_HOOKS,
        names="StopAtStepHook GlobalStepWaiterHook NanLossDuringTrainingError NanTensorHook FeedFnHook FinalOpsHook",
    ),
    Row("api.monitored.hooks.checkpoints", into=_PUBLIC_HOOKS, names="CheckpointSaverHook CheckpointSaverListener"),
    Row(
        "api.monitored.hooks.reporting",
        into=_PUBLIC_HOOKS,
        names="LoggingTensorHook StepCounterHook SummarySaverHook ProfilerHook",
    ),
    Row("api.monitored.hooks.reporting", into=_HOOKS, names="_as_graph_element=as_graph_element"),
    Row(
        "api.monitored.hooks.step_watching",
        into="python.training.training_util",
        names="""GLOBAL_STEP_READ_KEY _get_or_create_global_step_read=global_step_before_run
        _increment_global_step=increment_global_step""",
    ),
    Row(
        "api.monitored.resources",
        into="python.ops.resources",
        names="""register_resource shared_resources local_resources initialize_resources
        report_uninitialized_resources""",
    ),
    Row("api.monitored.scaffold", into=f"{_TRAIN} {_MONITORED}", names="Scaffold"),
    Row(
        "api.monitored.creators",
        into=f"{_TRAIN} {_MONITORED}",
        names="SessionCreator ChiefSessionCreator WorkerSessionCreator",
    ),
    Row("api.monitored.sessions", into=f"{_TRAIN} {_MONITORED}", names="MonitoredSession SingularMonitoredSession"),
    Row("api.monitored.sessions", into=_MONITORED, names="_MonitoredSession=BaseMonitoredSession"),
    Row("api.monitored.training_session", into=f"{_TRAIN} {_MONITORED}", names="MonitoredTrainingSession"),
    Row("api.monitored.training_session", into=_MONITORED, names="USE_DEFAULT"),
    Row(
        "api.monitored.wrappers",
        into=_MONITORED,
        names="""_WrappedSession=WrappedSession _RecoverableSession=RecoverableSession _HookedSession=HookedSession
        _CoordinatedSession=CoordinatedSession _PREEMPTION_ERRORS=PREEMPTION_ERRORS""",
    ),
    Row("api.monitored.session_manager", into=f"{_TRAIN} python.training.session_manager", names="SessionManager"),
    Row("api.monitored.supervisor", into=f"{_TRAIN} python.training.supervisor", names="Supervisor"),
    Row("api.monitored.supervisor", into=f"{_TRAIN} python.training.basic_loops", names="basic_train_loop"),
    Row("api.train.cluster_spec", into=f"{_TRAIN} python.training.server_lib", names="ClusterSpec"),
    Row(
        "api.monitored.evaluation",
        into="python.training.evaluation",
        names="""_evaluate_once=evaluate_once _get_or_create_eval_step=get_or_create_eval_step
        _StopAfterNEvalsHook=StopAfterNEvalsHook""",
    ),
    Row(
        "api.monitored.evaluation",
        into=_CONTRIB_EVALUATION,
        names="evaluate_once evaluate_repeatedly get_or_create_eval_step StopAfterNEvalsHook",
    ),
    Row("api.monitored.hooks.reporting", into=_CONTRIB_EVALUATION, names="SummaryAtEndHook"),
    Row(
        "api.monitored.train_ops",
        into=_CONTRIB_TRAINING,
        names="""add_gradients_summaries clip_gradient_norms clip_gradient_norms_fn create_train_op multiply_gradients
        train""",
    ),
    Row("api.monitored.train_ops", into=_LEARNING, names="clip_gradient_norms multiply_gradients"),
    Row(
        "api.monitored.slim_learning", into=_LEARNING, names="add_gradients_summaries create_train_op train train_step"
    ),
    Row("api.monitored.supervisor", into=f"{_LEARNING} {_EVALUATION}", names="_USE_DEFAULT=USE_DEFAULT"),
    Row("api.monitored.slim_evaluation", into=_EVALUATION, names="evaluate_once evaluation_loop"),
    Row("api.saving.state", into=_EVALUATION, names="checkpoints_iterator wait_for_new_checkpoint"),
    Row(
        "api.testing.summaries",
        into="contrib.testing contrib.testing.python.framework.fake_summary_writer",
        names="FakeSummaryWriter",
    ),
    Row(
        "api.testing.summaries",
        into="contrib.testing contrib.testing.python.framework.util_test",
        names="latest_events latest_summaries",
    ),
    Alias(_LEARNING, into="contrib.slim.learning"),
    Alias(_EVALUATION, into="contrib.slim.evaluation"),
]
