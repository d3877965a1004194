"""Stands in for the `ray` command. Ray's own code reads the arguments, and nothing is started or submitted."""

import json
import sys

import click
from ray.autoscaler._private.cli_logger import cf, cli_logger
from ray.dashboard.modules.job.cli import submit
from ray.runtime_env import RuntimeEnv
from ray.scripts.scripts import parse_resources_json, start

arguments = sys.argv[1:]
try:
    if arguments[0] == "start":
        options = start.make_context("start", arguments[1:]).params
        parse_resources_json(options["resources"], cli_logger, cf)
    else:
        options = submit.make_context("submit", arguments[2:]).params
        RuntimeEnv(**json.loads(options["runtime_env_json"] or "{}"))
except click.ClickException as error:
    sys.exit(error.format_message())
print("accepted")
