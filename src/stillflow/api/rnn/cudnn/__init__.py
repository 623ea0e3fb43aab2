"""`contrib.cudnn_rnn`, built from ordinary ops, so that it runs on any device."""
