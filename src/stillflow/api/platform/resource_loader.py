"""Data files that lie beside the code that asks for them."""

import os
import sys


def _folder_of_caller() -> str:
    return os.path.dirname(sys._getframe(2).f_code.co_filename)


def get_data_files_path() -> str:
    return _folder_of_caller()


def get_path_to_datafile(path: str) -> str:
    return os.path.join(_folder_of_caller(), path)
