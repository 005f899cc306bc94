"""LaTeX source is published with its comments, so it names no server and no folder of the user's."""

import re

from ....config.labels import without_addresses

_HOST = re.compile(
    r"""
    (?<![\w./:-])
    (?: localhost (?::\d+)?
      | \d{1,3}(?:\.\d{1,3}){3} (?::\d+)?
      | \[ [\da-f]* : [\da-f]* : [\da-f:]* \] (?::\d+)?
      | [a-z][\w-]* (?:\.[\w-]+)+ (?<!\.py) :\d{2,5}
    ) (?!\w|\.\d) (?:/[^\s,\])]*)?
    | (?<=host=') [^']+
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""An address with no scheme, as the errors of network libraries have it."""
_FOLDERS = re.compile(
    r"""
    (?<![\w./\\)\]-]) (?: (?: ~\w* | \.\.? | [a-z]: | \\ ) [/\\] | / )
    (?: [^\s/\\,;|]+ (?:\ (?!w/|[.~])[^\s/\\,;|]+){0,2} [/\\] )* (?=[\w.])
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""A path up to its last part. A folder's name may have up to three words, but `w/o` starts a variant's.

A lone backslash starts no path, since a caption may quote a LaTeX command.
"""


def anonymised(text: str) -> str:
    """With a name such as `server-3f2a` for each address, and only the last part of each path."""
    without_hosts = _HOST.sub(lambda host: without_addresses(f"http://{host[0]}"), without_addresses(text))
    return _FOLDERS.sub("", without_hosts)
