# SPDX-License-Identifier: Apache-2.0
"""Every recipe finds its suite's bug, and the bundle replays."""

import pytest
from harness import NEEDS_ENGINE
from recipes import RECIPES, follow

pytestmark = [NEEDS_ENGINE, pytest.mark.timeout(3600)]


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(hs, name):
    follow(hs, name)
