import pkgutil

from stillflow.compat.old_libraries import imp, table
from tests.programs import output, run_source, write


def test_every_row_resolves():
    targets = {row.target for rows in table._ROWS.values() for row in rows.values()}
    assert [target for target in targets if pkgutil.resolve_name(target) is None] == []


def test_imp_finds_modules_and_packages(tmp_path):
    write(tmp_path / "single.py", "")
    write(tmp_path / "several" / "__init__.py", "")
    file, path, description = imp.find_module("single", [str(tmp_path)])
    file.close()
    assert (path, description) == (str(tmp_path / "single.py"), (".py", "r", imp.PY_SOURCE))
    assert imp.find_module("several", [str(tmp_path)]) == (None, str(tmp_path / "several"), ("", "", imp.PKG_DIRECTORY))


def test_text_is_measured_and_h5py_is_read(tmp_path):
    source = """
        import h5py, unittest
        assert unittest.mock.Mock(return_value=3)() == 3
        from PIL import Image, ImageDraw, ImageFont
        font = ImageFont.load_default()
        print(ImageDraw.Draw(Image.new("L", (9, 9))).textsize("Ag", font) == font.getbbox("Ag")[2:])
        with h5py.File("a.h5", "w") as file:
            file["x"], file.attrs["name"] = [1, 2], "é".encode()
            print(file["x"].value, file.attrs["name"].decode("utf8") == "é")
    """
    assert output(run_source(tmp_path, source, PYTHONUTF8="1")).split("\n") == ["True", "[1 2] True"]
