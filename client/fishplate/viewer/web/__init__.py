"""The map in the browser: a page of plain files, and a relay between it and a server."""

from fishplate.viewer.web.site import serve

__all__ = ["serve"]
