"""Writes instructions as the text of an LLVM module.

Vectors, tiles and loops are spelled out here, so LLVM need only allocate registers and pick instructions, which is
many times quicker than its optimiser. Only numbers and names that are made here enter the text.
"""
