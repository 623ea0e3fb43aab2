"""Library behaviour that old code relies on and later releases removed. `table.py` lists it."""
