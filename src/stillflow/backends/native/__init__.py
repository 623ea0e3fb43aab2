"""The recording `xp`, and the compiler that turns what it records into machine code.

`namespace` records kernels as the instructions of `instructions`, with the run-time sizes of `sizes`. `passes` and
`fusion` improve them, `storage` lays out their memory, `llvm` writes them as LLVM's language, and `jit` loads that.
"""
