"""What can be said of a timetable from its blocking times: conflicts, capacity and free paths.

``booking`` makes a scenario's trains as they are booked, ``day`` gives each a plan, and ``legs``
lays plans along a line. ``conflicts``, ``capacity`` and ``pathing`` answer one question each.
"""
