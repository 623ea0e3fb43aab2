"""An attention decoder with beam search. Run on TensorFlow 1.15, this writes its checkpoint and outputs to data/."""

from pathlib import Path

import numpy as np
import tensorflow as tf

DATA = Path(__file__).with_name("data")


def translate():
    seq2seq, rnn = tf.contrib.seq2seq, tf.contrib.rnn
    table, lengths = tf.get_variable("embedding", [7, 3]), tf.constant([4, 2])
    words = tf.nn.embedding_lookup(table, [[2, 5, 3, 6], [4, 2, 0, 0]])
    memory = rnn.stack_bidirectional_dynamic_rnn(
        [rnn.LSTMBlockCell(2)], [rnn.GRUBlockCell(2)], words, dtype=tf.float32, sequence_length=lengths
    )[0]
    attention = seq2seq.BahdanauAttention(3, *seq2seq.tile_batch((memory, lengths), 3), normalize=True)
    cell = seq2seq.AttentionWrapper(rnn.MultiRNNCell([rnn.LayerNormBasicLSTMCell(3), rnn.GRUCell(3)]), attention, 3)
    start = cell.zero_state(6, tf.float32)
    decoder = seq2seq.BeamSearchDecoder(cell, table, [0, 0], 1, start, 3, tf.layers.Dense(7), 0.6)
    outputs = seq2seq.dynamic_decode(decoder, maximum_iterations=5)[0]
    return {"ids": outputs.predicted_ids, "scores": outputs.beam_search_decoder_output.scores}


if __name__ == "__main__":
    with tf.variable_scope("", initializer=tf.random_normal_initializer()):
        results = translate()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        tf.train.Saver().save(sess, str(DATA / "translator"), write_meta_graph=False, write_state=False)
        np.savez(DATA / "translations.npz", **sess.run(results))
