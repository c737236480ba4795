"""The commands that train and use action models."""

import click

from firsthand.cli.actions.benchmark import benchmark
from firsthand.cli.actions.evaluate import evaluate, submit
from firsthand.cli.actions.labels import import_labels
from firsthand.cli.actions.predict import anticipate, predict
from firsthand.cli.actions.train import train


@click.group(commands=[anticipate, benchmark, evaluate, import_labels, predict, submit, train])
def actions() -> None:
    """Segment, recognise and anticipate actions."""
