"""Every scenario on the test cloud, from both languages, and the guard's own once more on an older engine."""

from itertools import takewhile

import pytest
from harness.scenario import Player, load
from harness.stack import Stack

pytestmark = pytest.mark.engine
SCENARIOS = dict(load("*.yaml"))
GUARD_SCENARIOS = [title for title in SCENARIOS if title.startswith(("guard", "incidents"))]


@pytest.mark.parametrize("language", ["python", "node"])
@pytest.mark.parametrize("title", SCENARIOS, ids=str)
def test_scenario(title, language, tmp_path):
    Player(Stack(tmp_path, language), SCENARIOS[title]).play()


@pytest.mark.parametrize("title", GUARD_SCENARIOS, ids=str)
def test_previous_engine(title, tmp_path):
    language = ("python", "node")[GUARD_SCENARIOS.index(title) % 2]
    scenario = SCENARIOS[title]
    if title.startswith("incidents"):
        # This engine records less of the past, so the block is the same but its explanation and fix can differ.
        steps = takewhile(lambda step: step.get("run") != "the printed command", scenario["steps"])
        worded = {"says", "check", "finding"}
        scenario = scenario | {"steps": [{key: step[key] for key in step.keys() - worded} for step in steps]}
    Player(Stack(tmp_path, language, engine="pulumi-previous"), scenario).play()
