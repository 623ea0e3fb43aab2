import json

import numpy as np
import pytest

from stillflow.compat.old_libraries import pkg_resources


def test_versions_come_from_the_installed_packages():
    assert pkg_resources.get_distribution("numpy").parsed_version == pkg_resources.parse_version(np.__version__)
    assert pkg_resources.require("tensorflow>=1.4")[0].version == "1.15.5"
    with pytest.raises(pkg_resources.VersionConflict, match="numpy<1"):
        pkg_resources.require("numpy<1")
    with pytest.raises(pkg_resources.DistributionNotFound):
        pkg_resources.get_distribution("no-such-package")


def test_files_beside_a_module():
    assert "decoder.py" in pkg_resources.resource_listdir("json.tool", "")
    assert pkg_resources.resource_filename("json", "__init__.py") == json.__file__
    assert b"JSONDecoder" in pkg_resources.resource_string("json", "decoder.py")
    assert not pkg_resources.resource_exists("json", "absent")


def test_entry_points():
    assert pkg_resources.EntryPoint.parse("x = json:dumps").load(False) is json.dumps
    assert [each.name for each in pkg_resources.iter_entry_points("console_scripts", "pytest")] == ["pytest"]
