"""`tf.train`: optimizers, schedules, averages and checkpoints."""
