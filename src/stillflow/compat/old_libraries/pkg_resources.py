"""What programs asked of `pkg_resources`, which setuptools no longer has: versions, data files and entry points."""

import importlib
import os
import pkgutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import IO, Any, NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

parse_version = Version
DistributionNotFound = metadata.PackageNotFoundError


class VersionConflict(Exception):
    pass


class Distribution(NamedTuple):
    project_name: str
    version: str

    @property
    def parsed_version(self) -> Version:
        return Version(self.version)


def get_distribution(dist: str) -> Distribution:
    wanted = Requirement(dist)
    if wanted.name == "tensorflow":
        version = importlib.import_module("tensorflow").__version__
    else:
        version = metadata.version(wanted.name)
    if not wanted.specifier.contains(version, prereleases=True):
        raise VersionConflict(f"{wanted} is required, but {version} is installed")
    return Distribution(wanted.name, version)


def require(*requirements: str) -> list[Distribution]:
    return [get_distribution(each) for each in requirements]


def resource_filename(package_or_requirement: str, resource_name: str) -> str:
    home = os.path.dirname(importlib.import_module(package_or_requirement).__file__ or "")
    return os.path.join(home, *resource_name.split("/"))


def resource_exists(package_or_requirement: str, resource_name: str) -> bool:
    return os.path.exists(resource_filename(package_or_requirement, resource_name))


def resource_listdir(package_or_requirement: str, resource_name: str) -> list[str]:
    return os.listdir(resource_filename(package_or_requirement, resource_name))


def resource_stream(package_or_requirement: str, resource_name: str) -> IO[bytes]:
    return open(resource_filename(package_or_requirement, resource_name), "rb")


def resource_string(package_or_requirement: str, resource_name: str) -> bytes:
    return Path(resource_filename(package_or_requirement, resource_name)).read_bytes()


class EntryPoint(NamedTuple):
    name: str
    target: str

    @classmethod
    def parse(cls, src: str) -> "EntryPoint":
        name, _, target = src.partition("=")
        return cls(name.strip(), target.partition("[")[0].strip())

    def resolve(self) -> Any:
        return pkgutil.resolve_name(self.target)

    def load(self, require: bool = True) -> Any:
        """A requirement that is absent shows as the import's own error."""
        return self.resolve()


def iter_entry_points(group: str, name: str | None = None) -> Iterator[EntryPoint]:
    found = metadata.entry_points(group=group)
    return (EntryPoint.parse(f"{each.name}={each.value}") for each in found if name in (None, each.name))
