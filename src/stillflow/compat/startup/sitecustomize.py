"""Installs stillflow in a child process, which finds this file through PYTHONPATH.

Any Python that a program starts runs it, so its syntax is also Python 2's.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]

# Run the sitecustomize that this one hides, and leave it under the name.
_this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this_module)
    try:
        from stillflow.compat import inheritance
    except ImportError:
        pass  # Another Python, which runs as it would without us.
    else:
        inheritance.take_up()
        __import__("stillflow.compat.old_code").compat.old_code.inherit()
