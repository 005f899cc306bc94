"""No secret is left in an error, however the service repeats it."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest

from crsbench.bench import run
from crsbench.core.secrecy.redaction import redacted
from crsbench.datasets import InputError
from servers import KEY

SECRET = 'Zq7/x+K"é\\9f&Lm=Tw4Rb'
ECHOES = {
    "as it is": str,
    "JSON": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "JSON twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "Go's JSON": lambda text: json.dumps(text)[1:-1].replace("&", "\\u0026"),
    "Python": lambda text: ascii(text)[1:-1],
    "URL": lambda text: quote(text, safe=""),
    "URL twice": lambda text: quote(quote_plus(text), safe=""),
    "HTML": html.escape,
    "upper case": str.upper,
    "its start": lambda text: text[:8],
    "its middle": lambda text: quote(text[5:14]),
}


@pytest.mark.parametrize("echo", ECHOES)
def test_a_secret_is_taken_out_in_every_form(echo):
    assert (
        redacted(f"Bad key ({ECHOES[echo](SECRET)}), 100% sure.", [SECRET, None, ""]) == "Bad key ([key]), 100% sure."
    )


@pytest.mark.parametrize(
    ("message", "secret", "expected"),
    [
        ("Unknown session SECRET123.", "sid=SECRET123; theme=dark", "Unknown session [key]."),
        ("Unknown session 4821, in 48210 ms.", "theme=dark; sid=4821", "Unknown session [key], in 48210 ms."),
        ("No Bearer token like a1b2c.", "Bearer a1b2c", "No Bearer token like [key]."),
        ("Got dXNlcjpwdw.", "Basic dXNlcjpwdw==", "Got [key]."),
        ("Incorrect API key: sk-ab********wxyz.", "sk-abcdefghijklmnopqrstuvwxyz", "Incorrect API key: [key]."),
        ("The key ...wxyz is spent... sorry.", "sk-abcdefghijklmnopqrstuvwxyz", "The key [key] is spent... sorry."),
        ("Status 502 in 2 s.", "2", "Status 502 in 2 s."),
    ],
)
def test_the_parts_of_a_secret_go_and_the_rest_stays(message, secret, expected):
    assert redacted(message, [secret]) == expected


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
@pytest.mark.parametrize("padding", [0, 400, 440, 470])
def test_a_failure_holds_no_key_path_or_request_field(server, out, backend, padding):
    server.reject = lambda body: (401, f"{'x' * padding} {KEY} at /tenant-7Hq2Zp with {quote('Wm5/pT8+vv')}")
    settings = {"request_fields": '{"metadata": {"tokens": ["Wm5/pT8+vv"]}}'}
    (failure,) = run("nl2api", llm=f"{server.llm(backend)}/tenant-7Hq2Zp/v1", set=settings, limit=1, out=out).failures
    assert [part for part in ("dumm", "7Hq2", "Wm5") if part in failure.partition("seed 0")[2]] == []
    assert f"127.0.0.1:{server.server_port}/hidden-" in failure


def test_an_address_without_a_scheme_is_not_repeated(out):
    with pytest.raises(InputError, match="must start with") as raised:
        run("nl2api", llm="openai:m@127.0.0.1:1/7Hq2Zp", out=out)
    assert "7Hq2Zp" not in str(raised.value)
