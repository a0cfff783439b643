"""The commands that inspect, promote and keep versions."""
