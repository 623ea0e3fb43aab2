"""The cells that only `contrib.rnn` has."""
