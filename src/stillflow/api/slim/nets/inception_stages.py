"""The bodies of Inception v1 to v3, as data. Checkpoints need every scope name as it is, the irregular ones too."""

from typing import NamedTuple


class Step(NamedTuple):
    """A convolution if it has a depth, and else a pooling. Its name ends in its window, unless `window` is given."""

    name: str
    depth: int | None = None
    stride: int = 1
    padding: str = "SAME"
    stddev: float | None = None
    window: str | None = None


Branch = list[Step | list[Step]]  # An inner list runs side by side.


class Mixed(NamedTuple):
    name: str
    branches: list[Branch]


def _conv(suffix: str, depth: int, stride: int = 1, padding: str = "SAME", stddev: float | None = None) -> Step:
    return Step(f"Conv2d_{suffix}", depth, stride, padding, stddev)


def _chain(windows: str, *depths: int, stddev: float | None = None) -> list[Step]:
    """Convolutions lettered from `0a`. `stddev` is that of the first."""
    steps = zip("abcde", windows.split(), depths)
    return [_conv(f"0{at}_{window}", depth, stddev=stddev if at == "a" else None) for at, window, depth in steps]


def _pooled(kind: str, depth: int, stddev: float | None = None) -> Branch:
    return [Step(f"{kind}Pool_0a_3x3"), _conv("0b_1x1", depth, stddev=stddev)]


def _halving(suffix: str, padding: str = "SAME") -> Step:
    return Step(f"MaxPool_{suffix}", None, 2, padding)


def _v1(name: str, ones: int, to_wide: int, wide: int, to_narrow: int, narrow: int, pooled: int) -> Mixed:
    second = _conv("0a_3x3" if name == "5b" else "0b_3x3", narrow)
    branches: list[Branch] = [
        [_conv("0a_1x1", ones)],
        [*_chain("1x1 3x3", to_wide, wide)],
        [_conv("0a_1x1", to_narrow), second],
        _pooled("Max", pooled),
    ]
    return Mixed(f"Mixed_{name}", branches)


V1: list[Step | Mixed] = [
    _conv("1a_7x7", 64, 2),
    _halving("2a_3x3"),
    _conv("2b_1x1", 64),
    _conv("2c_3x3", 192),
    _halving("3a_3x3"),
    _v1("3b", 64, 96, 128, 16, 32, 32),
    _v1("3c", 128, 128, 192, 32, 96, 64),
    _halving("4a_3x3"),
    _v1("4b", 192, 96, 208, 16, 48, 64),
    _v1("4c", 160, 112, 224, 24, 64, 64),
    _v1("4d", 128, 128, 256, 24, 64, 64),
    _v1("4e", 112, 144, 288, 32, 64, 64),
    _v1("4f", 256, 160, 320, 32, 128, 128),
    _halving("5a_2x2"),
    _v1("5b", 256, 160, 320, 32, 128, 128),
    _v1("5c", 384, 192, 384, 48, 128, 128),
]


def _v2(name: str, ones: int, to_once: int, once: int, to_twice: int, twice: int, pooled: int) -> Mixed:
    branches: list[Branch] = [
        [_conv("0a_1x1", ones)],
        [*_chain("1x1 3x3", to_once, once, stddev=0.09)],
        [*_chain("1x1 3x3 3x3", to_twice, twice, twice, stddev=0.09)],
        _pooled("Max" if name == "5c" else "Avg", pooled, 0.1),
    ]
    return Mixed(f"Mixed_{name}", branches)


def _v2_halving(name: str, once: int, to_twice: int, twice: int) -> Mixed:
    branches: list[Branch] = [
        [_conv("0a_1x1", 128, stddev=0.09), _conv("1a_3x3", once, 2)],
        [*_chain("1x1 3x3", to_twice, twice, stddev=0.09), _conv("1a_3x3", twice, 2)],
        [_halving("1a_3x3")],
    ]
    return Mixed(f"Mixed_{name}", branches)


SEPARABLE_STEM = _conv("1a_7x7", 64, 2, stddev=1.0)
V2: list[Step | Mixed] = [
    SEPARABLE_STEM,
    _halving("2a_3x3"),
    _conv("2b_1x1", 64, stddev=0.1),
    _conv("2c_3x3", 192),
    _halving("3a_3x3"),
    _v2("3b", 64, 64, 64, 64, 96, 32),
    _v2("3c", 64, 64, 96, 64, 96, 64),
    _v2_halving("4a", 160, 64, 96),
    _v2("4b", 224, 64, 96, 96, 128, 128),
    _v2("4c", 192, 96, 128, 96, 128, 128),
    _v2("4d", 160, 128, 160, 128, 160, 96),
    _v2("4e", 96, 128, 192, 160, 192, 96),
    _v2_halving("5a", 192, 192, 256),
    _v2("5b", 352, 192, 320, 160, 224, 128),
    _v2("5c", 352, 192, 320, 192, 224, 128),
]


def _v3_fine(name: str, pooled: int) -> Mixed:
    wide = [_conv("0b_1x1", 48), Step("Conv_1_0c_5x5", 64)] if name == "5c" else _chain("1x1 5x5", 48, 64)
    branches: list[Branch] = [
        [_conv("0a_1x1", 64)],
        [*wide],
        [*_chain("1x1 3x3 3x3", 64, 96, 96)],
        _pooled("Avg", pooled),
    ]
    return Mixed(f"Mixed_{name}", branches)


def _v3_factored(name: str, inner: int) -> Mixed:
    branches: list[Branch] = [
        [_conv("0a_1x1", 192)],
        [*_chain("1x1 1x7 7x1", inner, inner, 192)],
        [*_chain("1x1 7x1 1x7 7x1 1x7", inner, inner, inner, inner, 192)],
        _pooled("Avg", 192),
    ]
    return Mixed(f"Mixed_{name}", branches)


def _v3_coarse(name: str, column: str) -> Mixed:
    branches: list[Branch] = [
        [_conv("0a_1x1", 320)],
        [_conv("0a_1x1", 384), [_conv("0b_1x3", 384), _conv(column, 384)]],
        [*_chain("1x1 3x3", 448, 384), [_conv("0c_1x3", 384), _conv("0d_3x1", 384)]],
        _pooled("Avg", 192),
    ]
    return Mixed(f"Mixed_{name}", branches)


V3: list[Step | Mixed] = [
    _conv("1a_3x3", 32, 2, "VALID"),
    _conv("2a_3x3", 32, 1, "VALID"),
    _conv("2b_3x3", 64),
    _halving("3a_3x3", "VALID"),
    _conv("3b_1x1", 80, 1, "VALID"),
    _conv("4a_3x3", 192, 1, "VALID"),
    _halving("5a_3x3", "VALID"),
    _v3_fine("5b", 32),
    _v3_fine("5c", 64),
    _v3_fine("5d", 64),
    Mixed(
        "Mixed_6a",
        [
            [Step("Conv2d_1a_1x1", 384, 2, "VALID", window="3x3")],
            [*_chain("1x1 3x3", 64, 96), Step("Conv2d_1a_1x1", 96, 2, "VALID", window="3x3")],
            [_halving("1a_3x3", "VALID")],
        ],
    ),
    _v3_factored("6b", 128),
    _v3_factored("6c", 160),
    _v3_factored("6d", 160),
    _v3_factored("6e", 192),
    Mixed(
        "Mixed_7a",
        [
            [_conv("0a_1x1", 192), _conv("1a_3x3", 320, 2, "VALID")],
            [*_chain("1x1 1x7 7x1", 192, 192, 192), _conv("1a_3x3", 192, 2, "VALID")],
            [_halving("1a_3x3", "VALID")],
        ],
    ),
    _v3_coarse("7b", "0b_3x1"),
    _v3_coarse("7c", "0c_3x1"),
]
