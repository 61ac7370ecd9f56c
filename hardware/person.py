"""The person beside a real car."""

import logging


class Operator:
    """Nobody: messages go to the log, and questions go unanswered. Subclass it to ask someone."""

    def tell(self, message: str) -> None:
        logging.getLogger(__name__).warning(message)

    def show(self, status: str) -> None:
        """A line that the next one replaces."""

    def wait_for(self, instruction: str) -> None:
        """Return once the instruction has been carried out."""

    def agrees(self, question: str) -> bool | None:
        """None if nobody is there to say."""
        return None

    def measures(self, question: str) -> float | None:
        """The number asked for, or None if nobody gives one."""
        return None
