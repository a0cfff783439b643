"""How a part goes on from the champion's."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from ...schema import Frozen


class WarmStartSettings(Frozen):
    enabled: bool = Field(True, description="Start from the champion's parts where that is safe.")
    replay: NonNegativeFloat = Field(
        1, description="Earlier reports to read again for each new one."
    )
    epoch_share: float = Field(
        0.67, gt=0, le=1, description="The share of a part's epochs that a warm start trains for."
    )
    rate_share: float = Field(
        0.3, gt=0, le=1, description="The share of a part's learning rate that a warm start uses."
    )
    most_in_a_row: PositiveInt = Field(
        12, description="After this many warm starts, a part is trained afresh."
    )
