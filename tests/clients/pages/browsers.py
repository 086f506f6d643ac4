"""How to start the system's own browsers, by the names that Playwright has for them."""

import os
import shutil
from typing import Any


def installed(*programs: str) -> str:
    path = next(filter(None, map(shutil.which, programs)), None)
    assert path, f"{programs[0]} is not on PATH; `source .ci/tools.sh` installs it"
    return path


def chromium() -> dict[str, Any]:
    return {
        "executable_path": installed("chromium"),
        # Its sandbox refuses to run as root.
        "chromium_sandbox": os.geteuid() != 0,
        # Back has to work as it does for people.
        "ignore_default_args": ["--disable-back-forward-cache"],
    }


def firefox() -> dict[str, Any]:
    # This channel speaks WebDriver BiDi, so it needs no patched build.
    return {"executable_path": installed("firefox-esr", "firefox"), "channel": "moz-firefox"}


LAUNCH_OPTIONS = {"chromium": chromium, "firefox": firefox}
