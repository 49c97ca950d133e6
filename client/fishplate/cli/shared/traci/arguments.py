"""SUMO's command line, which has its own way with switches, and options that mean nothing here."""

_SWITCHES = (
    *("--no-step-log", "--no-warnings", "-W", "--duration-log.disable", "--no-duration-log"),
    *("--duration-log.statistics", "-t", "--verbose", "-v", "--start", "-S", "--quit-on-end", "-Q"),
    *("--no-internal-links", "--step-method.ballistic", "--collision.check-junctions"),
)
_SETTINGS = (
    *("--delay", "--step-log.period", "--threads", "--route-steps", "--collision.action"),
    *("--time-to-teleport", "--time-to-teleport.bidi", "--time-to-teleport.railsignal-deadlock"),
    *("--xml-validation", "-X", "--xml-validation.net", "--xml-validation.routes"),
)
_TRUTHS = ("true", "false", "1", "0", "yes", "no", "on", "off")


def without_ignored(words: list[str]) -> list[str]:
    """A command line less the options that change nothing, each with its value.

    A switch may be alone, or be written ``--switch true`` or ``--switch=true``.
    """
    kept, rest = [], words[::-1]
    while rest:
        word = rest.pop()
        name, has_value, _ = word.partition("=")
        if name not in _SWITCHES + _SETTINGS:
            kept.append(word)
        elif rest and not has_value and (name in _SETTINGS or rest[-1].lower() in _TRUTHS):
            rest.pop()
    return kept
