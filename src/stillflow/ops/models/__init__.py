"""Ops that serve one model: k-means, matrix factorization and word2vec."""
