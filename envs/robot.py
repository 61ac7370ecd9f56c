"""What an environment asks of a robot, whether it is simulated, real or replayed."""

from abc import ABC, abstractmethod

from olfactbot.arrays import Floats
from olfactbot.messages import Mission, Observation, Point, Pose


class Robot(ABC):
    """A body with sensors. The pose in its observations is its own estimate, from odometry or a localiser."""

    supplies_ppm = False
    """Whether its observations come with calibrated `ppm`, so that it needs no Nose and no baseline."""
    baseline_volts: Floats
    """Each channel's mean in clean air, which `reset` measures."""
    lost: str | None = None
    """Why it knows its position too poorly to go on, which ends the search as `unsure`."""

    @abstractmethod
    def reset(self, mission: Mission) -> None:
        """Get ready to search from `mission.start`, with the clock at 0."""

    @abstractmethod
    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        """Drive for one control step. Both values are finite and within the car's limits."""

    @abstractmethod
    def observe(self) -> Observation:
        """Read the sensors. This is called once after `reset`, and once after each `drive`."""

    @property
    def true_pose(self) -> Pose | None:
        """Where it really is, if that is known."""
        return None

    @property
    def pose_error_m(self) -> float:
        """How far it may be from where it believes itself to be, if it keeps such a bound."""
        return 0.0

    def point_out(self, source_m: Point, name: str) -> None:  # noqa: B027
        """Show the operator a declared position, which `name` describes."""

    def stop(self) -> None:  # noqa: B027
        """Stop the motors. This is called when a search ends, however it does."""

    def close(self) -> None:  # noqa: B027
        """Release whatever it holds."""
