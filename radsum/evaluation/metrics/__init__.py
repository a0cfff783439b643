"""Each metric, and the statistics and intervals behind them."""
