"""Watching a world in a browser or a notebook."""

from ._c import whole_number
from ._core import Core, Part
from ._server import Server
from .errors import StateError

FRAME_PIXELS = 640


class Inspector:
    """What `w.serve()` gives. As the last line of a notebook's cell, it shows the page there."""

    def __init__(self, core: Core, server: Server) -> None:
        self._core, self._server = core, server

    @property
    def address(self) -> str:
        """Such as "http://127.0.0.1:8080/TOKEN/". Only those who have the token can control the run."""
        return self._server.address

    @property
    def port(self) -> int:
        return self._server.port

    @property
    def closed(self) -> bool:
        return not self._server.c

    def close(self) -> None:
        """Frees the port. A step that the page has paused goes on."""
        if not self.closed:
            with (self._server._core() or self._core).even_if_closed():  # a reload gives the server another
                self._server.stop()

    def __enter__(self) -> "Inspector":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Inspector, closed>" if self.closed else f"<Inspector at {self.address}>"

    def _repr_html_(self) -> str | None:
        if self.closed:
            return None
        return (
            f'<iframe src="{self.address}" title="Tickwork inspector" '
            f'style="width: 100%; height: {FRAME_PIXELS}px; border: 0"></iframe>'
            f'<a href="{self.address}" target="_blank" rel="noopener">Open {self.address} in a tab</a>'
        )


class Serving(Part):
    def serve(self, port: int = 0, *, paused: bool = False, controls: bool = False) -> Inspector:
        """Opens the inspector on 127.0.0.1, by default on a free port, until it or the world is closed.

        The page can pause `step`, let it on tick by tick, and slow it, but runs no tick itself. With `paused`, the next
        `step` waits for the page. With `controls`, the page may change the model's live settings. A world has one
        inspector: a second call gives the same, unless it names another port, other `controls` or `paused`, which
        starts a new one.
        """
        port, core = whole_number("port", port, 0, 65535), self._core
        with core.between_ticks() as w:
            if core.is_loading:
                raise StateError("a model's set_up cannot serve; serve the loaded world, or give the command --serve")
            old = core.server if core.server and core.server.c else None
            if old and port in (0, old.port):
                if not paused and old.controls == bool(controls):
                    return Inspector(core, old)
                port = old.port
                old.stop()
            core.server = Server(core, w, port, bool(paused), bool(controls))
            if old:
                old.stop()
            return Inspector(core, core.server)
