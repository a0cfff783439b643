"""The checks that look across reports, and stop a run before it trains."""

from pydantic import Field

from ...schema import Frozen


class DataChecks(Frozen):
    pairing: bool = Field(
        default=True, description="Stop if impressions don't belong to their findings."
    )
    twins: bool = Field(default=True, description="Stop if an export is repeated under new ids.")
    max_lost_reports: int = Field(
        default=5,
        ge=0,
        description="Stop if a source has lost more of the champion's reports than this.",
    )
