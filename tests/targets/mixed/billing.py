"""For the program of examples/mixed: goes to Perl and back three times, reports and blocks."""

import json
import os
import sys

renderers = []
rounds_left = 3


def price_of(perl_account):
    global rounds_left
    rounds_left -= 1
    if rounds_left:
        return renderers[0]("again")
    frame, outer = sys._getframe(), []
    while frame := frame.f_back:
        outer.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
    here = ["price_of", sys._getframe().f_code.co_filename, sys._getframe().f_lineno + 2]
    print(json.dumps({"python": [here, *outer], "perl": json.loads(perl_account)}), flush=True)
    return os.read(0, 1)


def run(render):
    renderers.append(render)
    render("first")
