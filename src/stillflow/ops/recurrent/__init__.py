"""The fused ops of contrib.rnn and contrib.seq2seq."""
