"""Telemetry of the libraries that the zoo uses is off, unless the user's environment enables it."""

import os

# Each library reads its variable when it is first imported, so `import zoo` sets them.
TELEMETRY_DEFAULTS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def disable_telemetry() -> None:
    """Set the variables that are unset or empty, in this process and its children."""
    for name, default in TELEMETRY_DEFAULTS.items():
        os.environ[name] = os.environ.get(name) or default
