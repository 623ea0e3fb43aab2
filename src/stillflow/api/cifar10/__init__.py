"""The CIFAR-10 tutorial, which TensorFlow 0.x shipped and programs import."""
