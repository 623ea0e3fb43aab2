"""`contrib.factorization`: k-means, Gaussian mixtures and weighted alternating least squares."""
