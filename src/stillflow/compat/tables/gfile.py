"""Files and folders."""

from stillflow.compat.rows import Row

ROWS = [
    Row("api.platform.file_object", into="gfile python.platform.gfile", names="GFile FastGFile=GFile Open=GFile"),
    Row(
        "api.platform.gfile",
        into="gfile python.platform.gfile",
        names="Copy DeleteRecursively Exists Glob IsDirectory ListDirectory MakeDirs MkDir Remove Rename Stat Walk",
    ),
    Row("api.platform.file_object", into="io.gfile", names="GFile"),
    Row(
        "api.platform.file_system",
        into="io.gfile",
        names="copy exists glob isdir listdir makedirs mkdir remove rename rmtree stat walk",
    ),
    Row("api.platform.file_object", into="python.lib.io.file_io", names="FileIO"),
    Row(
        "api.platform.gfile",
        into="python.lib.io.file_io",
        names="""copy=Copy create_dir=MkDir delete_file=Remove delete_recursively=DeleteRecursively file_exists=Exists
        get_matching_files=Glob is_directory=IsDirectory list_directory=ListDirectory recursive_create_dir=MakeDirs
        rename=Rename stat=Stat walk=Walk""",
    ),
    Row(
        "api.platform.file_system",
        into="python.lib.io.file_io",
        names="""copy_v2=copy create_dir_v2=mkdir delete_file_v2=remove delete_recursively_v2=rmtree
        file_exists_v2=exists get_matching_files_v2=glob is_directory_v2=isdir list_directory_v2=listdir
        recursive_create_dir_v2=makedirs rename_v2=rename stat_v2=stat walk_v2=walk""",
    ),
    Row(
        "api.platform.file_contents",
        into="python.lib.io.file_io",
        names="read_file_to_string write_string_to_file atomic_write_string_to_file filecmp file_crc32",
    ),
]
