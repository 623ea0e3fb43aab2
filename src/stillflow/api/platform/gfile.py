"""`tf.gfile`: the operations of `file_system` under their first parameter names."""

from collections.abc import Iterable, Iterator

from stillflow.api.platform import file_system
from stillflow.formats.paths import AnyPath


def Exists(filename: AnyPath) -> bool:
    return file_system.exists(filename)


def IsDirectory(dirname: AnyPath) -> bool:
    return file_system.isdir(dirname)


def Stat(filename: AnyPath) -> file_system.FileStatistics:
    return file_system.stat(filename)


def ListDirectory(dirname: AnyPath) -> list[str]:
    return file_system.listdir(dirname)


def Walk(top: AnyPath, in_order: bool = True) -> Iterator[file_system.Listing]:
    return file_system.walk(top, in_order)


def Glob(filename: AnyPath | Iterable[AnyPath]) -> list[str]:
    return file_system.glob(filename)


def MkDir(dirname: AnyPath) -> None:
    file_system.mkdir(dirname)


def MakeDirs(dirname: AnyPath) -> None:
    file_system.makedirs(dirname)


def Remove(filename: AnyPath) -> None:
    file_system.remove(filename)


def DeleteRecursively(dirname: AnyPath) -> None:
    file_system.rmtree(dirname)


def Copy(oldpath: AnyPath, newpath: AnyPath, overwrite: bool = False) -> None:
    file_system.copy(oldpath, newpath, overwrite)


def Rename(oldname: AnyPath, newname: AnyPath, overwrite: bool = False) -> None:
    file_system.rename(oldname, newname, overwrite)
