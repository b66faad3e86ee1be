"""Who may use each route. Every app lists its own in a module here.

`ROUTES` maps a route's name to the least standing that each of its methods needs; every other
method must be refused. `EXAMPLES` maps a URL parameter to a function that, given a study, makes
a value for it that belongs to that study. `PREPARATIONS` maps a route to a function that gives
a study what else the route needs.
"""

from enum import IntEnum


class Standing(IntEnum):
    ANYONE = 0
    SIGNED_IN = 1
    VIEWER = 2
    EDITOR = 3
    OWNER = 4
    ADMIN = 5  # of the lab


ANYONE, SIGNED_IN, VIEWER, EDITOR, OWNER, ADMIN = Standing
