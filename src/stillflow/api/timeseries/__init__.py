"""`contrib.timeseries`: its inputs, its autoregressive models and their estimators."""
