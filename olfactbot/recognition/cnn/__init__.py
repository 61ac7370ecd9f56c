"""A network that learns, from the maps of a few sources in one room, to find the source of a new map.

The published method that these modules refer to is
"Indoor Air Pollution Source Localization Based on Small-Sample Training Convolutional Neural Networks".
"""

from olfactbot.errors import UserError

try:
    import torch  # noqa: F401
except ImportError as error:
    raise UserError(
        f"The localisation CNN needs PyTorch ({error}). Install it with `pip install torch`, or install "
        "olfactbot with its extra, as `olfactbot[cnn]`."
    ) from None
