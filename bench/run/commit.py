"""The commit that a run of a service is filed under."""

import subprocess


def current_commit() -> str | None:
    """That of the working folder's git repository. None if it has none, or git is not installed."""
    try:
        git = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return git.stdout.strip()
