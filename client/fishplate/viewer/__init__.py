"""Viewers, which are clients like any other. ``app.Viewer`` is the one for the terminal."""
