"""`radsum second-person`."""

import click

from .registry import reason_option


@click.command("second-person")
@click.argument("change", type=click.Choice(["require", "lift"]))
@reason_option
def second_person(change: str, reason: str) -> None:
    """Require a second person's approval of every champion, or lift that rule.

    A run with promotion.approval=second_person requires it too. Lifting it takes two people, who
    each run `radsum second-person lift`.
    """
    from ...promotion.decisions import lift_second_person, require_second_person
    from ...registry.store import Store

    if change == "require":
        require_second_person(Store.open(), reason)
        click.echo("Whoever starts a run can't approve its version.")
    elif lift_second_person(Store.open(create=False), reason).second_person:
        click.echo("Your request is recorded. The rule stands until a second person lifts it too.")
    else:
        click.echo("A second person's approval is not required.")


COMMANDS: list[click.Command] = [second_person]
