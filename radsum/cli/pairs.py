"""Options that are written KEY=VALUE."""

from collections.abc import Sequence

from ..errors import InputError


def parse_pairs(option: str, shape: str, given: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        key, _, value = text.partition("=")
        if not key or not value:
            raise InputError(f"{option} {text}: write it as {option} {shape}.")
        if key in pairs:
            raise InputError(f"{option} {key} is given twice.")
        pairs[key] = value
    return pairs


def parse_sets(given: Sequence[str]) -> dict[str, object]:
    """The dotted keys of --set, with their values read as YAML."""
    from ..runs.config.layers import parse_yaml

    pairs = parse_pairs("--set", "KEY=VALUE", given)
    return {key: parse_yaml(value, f"--set {key}") for key, value in pairs.items()}
