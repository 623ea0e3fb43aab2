"""Libraries for one kind of model: factorization, forests, the losses of boosted trees, word2vec and CIFAR-10."""

from stillflow.compat.rows import Alias, Fallback, Row

_PUBLIC = "contrib.factorization"
_OPS = f"{_PUBLIC}.python.ops"

ROWS = [
    Row(
        "api.factorization.kmeans",
        into=f"{_PUBLIC} {_OPS}.clustering_ops",
        names="KMeans SQUARED_EUCLIDEAN_DISTANCE COSINE_DISTANCE RANDOM_INIT KMEANS_PLUS_PLUS_INIT",
    ),
    Row("api.factorization.kmeans", into=f"{_OPS}.clustering_ops", names="KMC2_INIT CLUSTERS_VAR_NAME"),
    Row(
        "api.factorization.kernels",
        into=f"{_PUBLIC} {_OPS}.clustering_ops {_OPS}.gen_clustering_ops",
        names="nearest_neighbors kmeans_plus_plus_initialization kmc2_chain_initialization",
    ),
    Row(
        "api.factorization.kernels",
        into=f"{_PUBLIC} {_OPS}.gen_factorization_ops {_OPS}.factorization_ops.gen_factorization_ops",
        names="masked_matmul wals_compute_partial_lhs_and_rhs",
    ),
    Row("api.factorization.kmeans_estimator", into=f"{_PUBLIC} {_OPS}.kmeans", names="KMeansClustering"),
    Row("api.factorization.mixtures", into=f"{_PUBLIC} {_OPS}.gmm_ops", names="GmmAlgorithm gmm"),
    Row("api.factorization.mixtures", into=f"{_PUBLIC} {_OPS}.gmm_ops", names="MEPS FULL_COVARIANCE DIAG_COVARIANCE"),
    Row(
        "api.factorization.mixtures",
        into=f"{_OPS}.gmm_ops",
        names="_covariance=covariance _init_clusters_random=init_clusters_random",
    ),
    Row("api.factorization.mixture_estimator", into=f"{_PUBLIC} {_OPS}.gmm", names="GMM"),
    Row("api.gather.embeddings", into=_PUBLIC, names="embedding_lookup"),
    Row("api.control_flow.ordering", into=_PUBLIC, names="with_dependencies"),
    Row("api.factorization.wals", into=f"{_PUBLIC} {_OPS}.factorization_ops", names="WALSModel"),
    Row("api.factorization.wals_estimator", into=f"{_PUBLIC} {_OPS}.wals", names="WALSMatrixFactorization"),
    Row(
        "api.factorization.wals_estimator",
        into=f"{_OPS}.wals",
        names="_SweepHook=SweepHook _StopAtSweepHook=StopAtSweepHook",
    ),
    Row(
        "api.tree_losses",
        into="contrib.boosted_trees.python.utils.losses",
        names="""per_example_squared_hinge_loss per_example_logistic_loss per_example_quantile_regression_loss
        per_example_maxent_loss per_example_squared_loss per_example_exp_loss per_example_full_exp_loss""",
    ),
    Row("api.forests", into="contrib.tensor_forest.python.tensor_forest", names="ForestHParams RandomForestGraphs"),
    Alias("contrib.tensor_forest.python.tensor_forest", into="contrib.tensor_forest.tensor_forest"),
    Row("api.word2vec", into="models.embedding.gen_word2vec", names="skipgram neg_train"),
    Row("api.word2vec", into="tf python.framework.load_library", names="load_op_library"),
    Fallback("stillflow.api.cifar10.model", into="models.image.cifar10.cifar10", is_whole=True),
    Fallback("stillflow.api.cifar10.records", into="models.image.cifar10.cifar10_input", is_whole=True),
]
