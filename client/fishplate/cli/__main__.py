"""``python -m fishplate.cli`` is the ``fishplate`` command."""

from fishplate.cli import main

main()
