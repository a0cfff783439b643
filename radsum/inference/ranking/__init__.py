"""The re-rankers, which choose among candidate impressions."""
