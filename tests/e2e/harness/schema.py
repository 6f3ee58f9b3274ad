"""Checks output against the shipped JSON Schema."""

import json

import jsonschema

from harness.tool import ROOT


def closed(schema):
    """The shipped schema allows keys of later releases; this release must write only its own."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return extra | {key: closed(value) for key, value in schema.items()}


SCHEMA = json.loads((ROOT / "data" / "pyperlstack.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(closed(SCHEMA))
