"""The keys of features, results and serving signatures."""


class State:
    STATE_TUPLE = "start_tuple"
    STATE_PREFIX = "model_state"


class Times:
    TIMES = "times"


class Values:
    VALUES = "values"


class TrainEvalFeatures(Times, Values):
    pass


class PredictionFeatures(Times, State):
    pass


class FilteringFeatures(Times, Values, State):
    pass


class PredictionResults(Times):
    pass


class FilteringResults(Times, State):
    pass


class SavedModelLabels:
    PREDICT = "serving_default"
    FILTER = "filter"
    COLD_START_FILTER = "cold_start_filter"


TIMES, VALUES, STATE = Times.TIMES, Values.VALUES, State.STATE_TUPLE
