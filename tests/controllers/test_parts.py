"""Each part of infotaxis can be replaced."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from olfactbot.controllers.bayesian import GoalPlanner, Infotaxis, PlumeBelief, StoppingRule
from olfactbot.experiments.search import search
from olfactbot.inference.priors import Uniform
from olfactbot.messages import Command

TWIN = {"physics": "kinematic"}


class StopWhenSharp(StoppingRule):
    def review(self, seen):
        posterior = self.belief.posterior
        return Command(source=posterior.estimate_m) if posterior.radius_m() < 0.3 else None


def test_the_examples_reward_finds_the_source_by_another_way():
    reward = runpy.run_path(Path(__file__).parents[2] / "examples/own_reward.py")["disagreement"]
    own, usual = (
        search("gusts", each, 1, overrides=TWIN).episode for each in (Infotaxis(reward=reward), Infotaxis())
    )
    assert own.outcome == "found" and own.path_m != usual.path_m


def test_a_stopping_rule_ends_the_search():
    episode = search("gusts", Infotaxis(stopping_rule=StopWhenSharp), 1, overrides=TWIN).episode
    assert (episode.outcome, episode.region_m) == ("found", None)


def test_a_belief_may_bring_its_own_prior_and_a_planner_its_own_goal():
    class OnALine(PlumeBelief):
        def model(self):
            usual = super().model()
            return replace(usual, source={**usual.source, "x_m": Uniform(2, 2)})

    class ToTheMiddle(GoalPlanner):
        def goal(self, seen):
            return 5.0, 3.0

    controller, brief = (
        Infotaxis(belief=OnALine, planner=ToTheMiddle),
        TWIN | {"search.time_limit_s": 25, "sources": []},
    )
    path = search("breeze", controller, 1, overrides=brief).columns
    assert (path["x_m"][-1], path["y_m"][-1]) == pytest.approx((5, 3), abs=0.3)
    assert controller.belief.posterior.estimate_m[0] == pytest.approx(2)
