from olfactbot.calibration.estimator import BPRegressor as BPRegressor
from olfactbot.controllers.bayesian import Candidates as Candidates
from olfactbot.controllers.bayesian import GoalPlanner as GoalPlanner
from olfactbot.controllers.bayesian import Infotaxis as Infotaxis
from olfactbot.controllers.bayesian import PlumeBelief as PlumeBelief
from olfactbot.controllers.bayesian import StoppingRule as StoppingRule
from olfactbot.controllers.navigator import Navigator as Navigator
from olfactbot.errors import UserError as UserError
from olfactbot.experiments.compare import compare as compare
from olfactbot.experiments.comparison import Comparison as Comparison
from olfactbot.experiments.scenario_files import load_scenario as load_scenario
from olfactbot.experiments.search import SearchResult as SearchResult
from olfactbot.experiments.search import search as search
from olfactbot.experiments.tune import Tuning as Tuning
from olfactbot.experiments.tune import tune as tune
from olfactbot.locating.locate import locate as locate
from olfactbot.locating.results import LocateResult as LocateResult
from olfactbot.messages import Command as Command
from olfactbot.messages import Mission as Mission
from olfactbot.messages import Observation as Observation
from olfactbot.messages import Pose as Pose

__version__: str
