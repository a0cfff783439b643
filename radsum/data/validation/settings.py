"""The checks that look across reports, and stop a run before it trains."""

from pydantic import Field

from ...schema import Frozen


class DataChecks(Frozen):
    pairing: bool = Field(default=True, description="Impressions belong to their findings.")
    twins: bool = Field(default=True, description="No export is repeated under new ids.")
    max_lost_reports: int = Field(
        default=5, ge=0, description="Of the champion's reports, that a source may have lost."
    )
