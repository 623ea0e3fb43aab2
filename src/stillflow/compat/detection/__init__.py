"""Works out, without running it, which TensorFlow release and which Python a program was written for."""
