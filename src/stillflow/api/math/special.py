"""Special functions: the error, gamma, beta, zeta and Bessel families."""

from typing import Any

from stillflow.api.math.reductions import reduce_sum
from stillflow.api.math.sparse_values import on_values
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def erf(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Erf, x, name)


def erfc(x: Any, name: str | None = None) -> Tensor:
    return raw.Erfc(x, name=name)


def lgamma(x: Any, name: str | None = None) -> Tensor:
    return raw.Lgamma(x, name=name)


def digamma(x: Any, name: str | None = None) -> Tensor:
    return raw.Digamma(x, name=name)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    return raw.Polygamma(a, x, name=name)


def igamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    return raw.Igamma(a, x, name=name)


def igammac(a: Any, x: Any, name: str | None = None) -> Tensor:
    return raw.Igammac(a, x, name=name)


def zeta(x: Any, q: Any, name: str | None = None) -> Tensor:
    return raw.Zeta(x, q, name=name)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    return raw.Betainc(a, b, x, name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate beta function, over the last axis."""
    with name_scope(name, "lbeta", [x]):
        x = convert_to_tensor(x, name="x")
        return reduce_sum(lgamma(x), -1) - lgamma(reduce_sum(x, -1))


def bessel_i0e(x: Any, name: str | None = None) -> Any:
    return on_values(raw.BesselI0e, x, name)


def bessel_i1e(x: Any, name: str | None = None) -> Any:
    return on_values(raw.BesselI1e, x, name)


def bessel_i0(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "bessel_i0", [x]):
        return raw.Exp(raw.Abs(x)) * raw.BesselI0e(x)


def bessel_i1(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "bessel_i1", [x]):
        return raw.Exp(raw.Abs(x)) * raw.BesselI1e(x)
