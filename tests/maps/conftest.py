import pytest

from tests.maps.support import Federation, collection


@pytest.fixture
def federation():
    return Federation()


@pytest.fixture
def libraries(federation):
    """Three maps of different sizes and vocabularies. North and South both have ships."""
    north = federation.add("north", collection(20, ["bees", "stars", "ships"]))
    south = federation.add("south", collection(40, ["ships", "bread"])[20:])
    west = federation.add("west", collection(8, ["music", "rocks"]))
    federation.group()
    return north, south, west
