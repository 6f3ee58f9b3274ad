"""Pseudo-terminals, which pass output on in pieces and a little late."""

import errno
import os


def read_to_end(terminal):
    """All that is written until nobody has the other side open. It closes this side."""
    output = b""
    try:
        while piece := os.read(terminal, 1 << 16):
            output += piece
    except OSError as error:
        assert error.errno == errno.EIO
    os.close(terminal)
    return output
