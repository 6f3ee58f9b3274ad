"""A module whose import never ends."""

import sys

import stage

sys.has_begun_import()
stage.hang()
