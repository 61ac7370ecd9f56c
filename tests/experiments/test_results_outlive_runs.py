"""What a result can still do once its run has ended."""

import gc
import tempfile

import olfactbot
from olfactbot.experiments import comparison, study


def test_rows_too_many_for_memory_are_all_there_until_the_result_goes(tmp_path, monkeypatch):
    def run():
        return olfactbot.compare("grid-small", ["infotaxis", "greedy"], 4, jobs=1)

    expected = run().episodes[["controller", "seed", "steps"]]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for module in comparison, study:
        monkeypatch.setattr(module, "MAX_ROWS_IN_MEMORY", 5)
    result = run()
    assert len(expected) == 8 and result.episodes[expected.columns].equals(expected)
    del result
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_grid_search_is_drawn_without_asking_its_policy_again():
    class Pacing:
        calls = 0

        def reset(self, problem, seed):
            pass

        def act(self, belief):
            self.calls += 1
            return self.calls % 2

    result = olfactbot.search("grid-small", policy := Pacing(), seed=1)
    assert result.plot().axes and policy.calls == result.episode.steps
