"""The commands that train and use action models."""

import click


@click.group()
def actions() -> None:
    """Segment, recognise and anticipate actions."""
