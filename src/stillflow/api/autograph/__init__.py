"""AutoGraph: Python's `if`, `while` and `for` on tensors become branches and loops of the graph.

`conversion` compiles a function anew, after `jumps` and `statements` have rewritten its source to call `operators`.
"""
