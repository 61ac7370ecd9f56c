"""Infotaxis with another reward: go where the belief's samples disagree most about the gas."""

from olfactbot import Candidates, Infotaxis, search
from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian import rewards


def disagreement(candidates: Candidates) -> Floats:
    return candidates.levels.std(axis=0) * candidates.novelty + rewards.progress(candidates)


if __name__ == "__main__":
    print(search("gusts", Infotaxis(reward=disagreement), seed=1).episode.summary)
