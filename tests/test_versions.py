import random

import pytest

from crawler.versions import newest_first, version_key

ASCENDING = [
    *("jammy", "dev", "0.9", "v1", "2.x", "3.2.4", "3.2.13", "3.3.dev1", "3.3a2", "3.3.0-beta.1", "3.3rc2"),
    *("3.3rc10", "3.3", "Python 3.10", "3.x", "2024-01-15", "2024-11-02", None, "latest", "Stable"),
]


def test_labels_sort_from_the_oldest_to_the_one_to_prefer():
    shuffled = random.Random(0).sample(ASCENDING, len(ASCENDING))
    assert sorted(shuffled, key=version_key) == ASCENDING
    assert sorted(shuffled, key=newest_first) == ASCENDING[::-1]


@pytest.mark.parametrize("label", ["v3.2", "3.2.0", "V3.2 (latest)", "stable (3.2)", "release-3.2", "3_2"])
def test_spellings_of_one_version_are_equal(label):
    assert version_key(label) == version_key("3.2")
