import pytest

from support.yards import Ground


@pytest.fixture(params=["drawing-moving", "drawing-fixed", "polyline-moving", "polyline-fixed"])
def ground(request):
    return Ground(*request.param.split("-"))


@pytest.fixture(params=["drawing", "polyline"])
def moving(request):
    """For trains that stand in a row on plain line, which fixed block would not let in."""
    return Ground(request.param, "moving")
