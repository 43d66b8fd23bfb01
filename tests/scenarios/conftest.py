import shutil
import sys

import pytest

from tests.support import need


@pytest.fixture(autouse=True, scope="module")
def bubblewrap():
    if sys.platform != "linux":
        pytest.skip("the example needs bubblewrap, which runs on Linux only")
    need(shutil.which("bwrap"), "bubblewrap is not installed")
