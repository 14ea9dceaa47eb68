import pytest

from harness import DATA


def pytest_collection_modifyitems(items):
    for item in items:
        if DATA is None and item.get_closest_marker("outside_data"):
            item.add_marker(pytest.mark.skip(reason="DIASOLVE_TEST_DATA is not set"))
