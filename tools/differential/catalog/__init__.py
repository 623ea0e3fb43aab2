"""What is tried, by subject. One line adds an op: see entries.py, and draws.py for the words of a template."""

from tools.differential.catalog import arrays, images, linalg, maths, models, networks, programs, sparse, strings
from tools.differential.catalog.entries import merged

CATALOG = merged(
    *(module.ENTRIES for module in (maths, arrays, networks, linalg, sparse, images, strings, models, programs))
)
