"""The native tier: a plan that keeps running is traced through its kernels, and runs as machine code from then on.

`tiers` decides when. A planned run under an `observation` gives the `tracer` examples of all sizes. The program that
comes out holds guards for what the tracer assumed and for what kernels check. If one fails, the run is undone and the
planned tier does it, so the result or the error is always the planned tier's own.
"""
