"""`radsum convert`."""

from pathlib import Path

import click


@click.command()
@click.argument("model")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--revision", metavar="COMMIT", help="Of a model on the hub.")
def convert(model: str, folder: Path, revision: str | None) -> None:
    """Convert a base model that has only .bin weights to safetensors.

    MODEL is a name on the hub or a folder, and FOLDER is a new one. Only tensors are read, so no
    code in the weights can run.
    """
    from ...training.base_models.convert import convert_model

    convert_model(model, revision, folder)
    click.echo(f"Converted. Set base_model to {folder.resolve()}")


COMMANDS: list[click.Command] = [convert]
