"""What a policy on a grid must provide, and how the built-in ones reach compiled code."""

from abc import abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numba.extending import overload

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import GridBelief
from olfactbot.gridworld.kernels import no_alloc
from olfactbot.gridworld.problem import GridProblem
from olfactbot.settings import Settings

TIE = 1e-10


@runtime_checkable
class GridPolicy(Protocol):
    def reset(self, problem: GridProblem, seed: int) -> None: ...

    def act(self, belief: GridBelief) -> int:
        """The move: 0 is -x, 1 is +x, 2 is -y, 3 is +y, 4 is -z and 5 is +z."""
        ...


class CompiledPolicy(Settings):
    """Its fields are parameters. Its `rule` is a named tuple with compiled `costs(rule, belief, seed)`."""

    _problem: GridProblem | None = None
    _rule: Any = None
    _seed: int = 0

    @abstractmethod
    def make_rule(self, problem: GridProblem) -> Any: ...

    @property
    def rule(self) -> Any:
        return self._rule

    def reset(self, problem: GridProblem, seed: int) -> None:
        if self._problem is not problem:
            self._rule, self._problem = self.make_rule(problem), problem
        self._seed = seed

    def costs(self, belief: GridBelief) -> Floats:
        """What it minimises, for each move."""
        rule = self._rule
        return rule.costs(rule, belief, self._seed)

    def act(self, belief: GridBelief) -> int:
        return cheapest(self.costs(belief), belief.problem)


@no_alloc
def cheapest(costs: Floats, problem: GridProblem) -> int:
    """Ties go to the first move. As published, only the problems in still air allow for rounding."""
    least = np.inf
    for cost in costs:
        least = min(least, cost)
    for move, cost in enumerate(costs):
        if cost <= least + (0.0 if problem.windy else TIE):
            return move
    return 0


def choose(policy: Any, belief: GridBelief, seed: int) -> int:
    """The next move: of any policy when called from Python, and of a rule in compiled code."""
    move, moves = policy.act(belief), 2 * len(belief.cell)
    if not (isinstance(move, Integral) and 0 <= int(move) < moves):
        raise UserError(
            f"{type(policy).__name__}.act returned {move!r:.60}. Return a move from 0 to {moves - 1}."
        )
    return int(move)


@overload(choose)
def _choose_by_rule(policy: Any, belief: Any, seed: Any) -> Callable[..., int]:
    costs = policy.instance_class.costs

    def by_rule(policy: Any, belief: Any, seed: Any) -> int:
        return cheapest(costs(policy, belief, seed), belief.problem)

    return by_rule
