"""A viser server that this machine alone can reach."""

from __future__ import annotations

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import viser

_HOST, _FIRST_PORT = "127.0.0.1", 8080
_PANEL_WIDTH = 440


class LocalServer(viser.ViserServer):
    """It takes the first free port from 8080 on."""

    @property
    def url(self) -> str:
        """What to open in a browser."""
        return f"http://{_HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Do nothing. On any client's request, viser would open a tunnel to a public address."""


@contextmanager
def local_server() -> Iterator[LocalServer]:
    """Yield a running server. Meanwhile stdout is dropped, as viser chatters there."""
    # Browsers open spare connections and drop them, for each of which a traceback would be logged.
    logging.getLogger("websockets.server").setLevel(logging.CRITICAL)
    with redirect_stdout(io.StringIO()):
        server = LocalServer(_HOST, _FIRST_PORT, verbose=False)
        try:
            server.gui.configure_theme(show_logo=False, show_share_button=False)
            server.gui.main_panel.dock_right()
            server.gui.main_panel.set_width(_PANEL_WIDTH)
            yield server
        finally:
            server.stop()
