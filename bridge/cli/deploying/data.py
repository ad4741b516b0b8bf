"""Reads the data files that deploy shares with the Terraform module. Their README describes them."""

import json
from string import Template
from typing import Any

from bridge.base.values import Json
from bridge.cli.deploying.upload import project_file


def read_data(name: str) -> Json:
    """Return the parsed content of one file in deploy/terraform/data."""
    return dict(json.loads(project_file(f"deploy/terraform/data/{name}").read_bytes()))


def fill_in(template: Any, **values: str) -> Any:
    """Return a copy of parsed JSON in which each ${placeholder} is replaced with its value."""
    if isinstance(template, dict):
        return {key: fill_in(item, **values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_in(item, **values) for item in template]
    if isinstance(template, str):
        return Template(template).substitute(values)
    return template
