from stillflow.compat.rows import Row

_TRAIN = "train python.training.training"
_INPUT = f"{_TRAIN} python.training.input"
_FLOW = "python.ops.data_flow_ops"

ROWS = [
    Row("api.queues.coordinator", into=f"{_TRAIN} python.training.coordinator", names="Coordinator LooperThread"),
    Row(
        "api.queues.runners",
        into=f"{_TRAIN} train.queue_runner python.training.queue_runner python.training.queue_runner_impl",
        names="QueueRunner add_queue_runner start_queue_runners",
    ),
    Row(
        "api.queues.queues",
        into=f"tf io queue {_FLOW}",
        names="QueueBase PaddingFIFOQueue PriorityQueue RandomShuffleQueue",
    ),
    Row("api.queues.queues", into=f"tf queue {_FLOW}", names="FIFOQueue"),
    Row(
        "api.queues.meeting_points",
        into=f"tf {_FLOW}",
        names="ConditionalAccumulatorBase ConditionalAccumulator SparseConditionalAccumulator",
    ),
    Row("api.queues.meeting_points", into="sparse", names="SparseConditionalAccumulator"),
    Row("api.queues.meeting_points", into=_FLOW, names="Barrier"),
    Row("api.queues.staging", into=f"contrib.staging {_FLOW}", names="StagingArea"),
    Row("api.queues.staging", into=_FLOW, names="BaseStagingArea MapStagingArea"),
    Row(
        "api.queues.readers",
        into="tf python.ops.io_ops",
        names="ReaderBase IdentityReader WholeFileReader TextLineReader FixedLengthRecordReader TFRecordReader",
    ),
    Row(
        "api.queues.producers",
        into=_INPUT,
        names="""match_filenames_once limit_epochs input_producer string_input_producer range_input_producer
        slice_input_producer""",
    ),
    Row(
        "api.queues.examples",
        into="python.training.input",
        names="_as_tensor_list=flattened _as_original_type=shaped_like",
    ),
    Row("api.queues.producers", into="io", names="match_filenames_once"),
    Row(
        "api.queues.batching",
        into=_INPUT,
        names="""batch batch_join shuffle_batch shuffle_batch_join maybe_batch maybe_batch_join maybe_shuffle_batch
        maybe_shuffle_batch_join""",
    ),
    Row(
        "api.queues.bucketing",
        into="contrib.training contrib.training.python.training.bucket_ops",
        names="bucket bucket_by_sequence_length",
    ),
    Row(
        "api.queues.sampling",
        into="contrib.training contrib.training.python.training.sampling_ops",
        names="rejection_sample stratified_sample",
    ),
    Row(
        "api.queues.sampling",
        into="contrib.training contrib.training.python.training.resample",
        names="resample_at_rate weighted_resample",
    ),
    Row(
        "api.queues.sequence_batches",
        into="contrib.training contrib.training.python.training.sequence_queueing_state_saver",
        names="SequenceQueueingStateSaver NextQueuedSequenceBatch batch_sequences_with_states",
    ),
    Row("api.monitored.tolerance", into="contrib.training", names="FailureTolerator"),
]
