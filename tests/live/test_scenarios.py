"""Every scenario on the test cloud, from both languages, and the guard's own once more on an older engine."""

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
        # This engine records less of the past, so the block is the same but its explanation is thinner.
        steps = [{key: step[key] for key in step.keys() - {"says", "check", "finding"}} for step in scenario["steps"]]
        scenario = scenario | {"steps": steps}
    Player(Stack(tmp_path, language, engine="pulumi-previous"), scenario).play()
