"""Words a second of `Skipgram` with `NegTrain`, at the settings of the word2vec tutorial, on a made-up text.

stillflow run benchmarks/word_vectors.py
"$(tools/references.sh 0.12)" benchmarks/word_vectors.py
"""

import tempfile
import threading
import time

import numpy as np
import tensorflow as tf
from tensorflow.models.embedding import gen_word2vec

WORDS, VOCABULARY, WIDTH, NOISE, BATCH, SECONDS = 2000000, 70000, 200, 25, 500, 4


def words_a_second(session, train, words_done, thread_count):
    first, start = session.run(words_done), time.perf_counter()

    def work():
        while time.perf_counter() - start < SECONDS:
            session.run(train)

    threads = [threading.Thread(target=work) for _ in range(thread_count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return (session.run(words_done) - first) / (time.perf_counter() - start)


with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
    rng = np.random.RandomState(0)
    with open(folder + "/text", "w") as file:
        file.write(" ".join(map(str, (VOCABULARY ** rng.rand(WORDS)).astype(int))))  # Zipf's law
    _, counts, _, _, words_done, examples, labels = gen_word2vec.skipgram(folder + "/text", BATCH, min_count=1)
    counts = session.run(counts).tolist()
    w_in = tf.Variable(tf.random_uniform([len(counts), WIDTH], -0.5 / WIDTH, 0.5 / WIDTH))
    w_out = tf.Variable(tf.zeros([len(counts), WIDTH]))
    train = gen_word2vec.neg_train(w_in, w_out, examples, labels, 0.025, counts, NOISE)
    session.run(tf.global_variables_initializer())
    session.run(train)
    for thread_count in 1, 12:
        print(f"{thread_count} threads: {words_a_second(session, train, words_done, thread_count):.0f} words a second")
