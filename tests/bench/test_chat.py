"""`bench chat`, and the page of `bench serve` in headless Chromium."""

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from sensitive import MARKUP
from typer.testing import CliRunner

from crsbench.bench import load_model, save
from crsbench.bench.cli import app
from services import served
from support import ROOT

LIKED = "I loved the amber easel, and any romance."


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    plug_in = f"{ROOT / 'tests' / 'sensitive.py'}:Sensitive"
    save(plug_in, label="<i>mine</i>", datasets="demo-movies", output=folder / "mine", keep_text=True, quiet=True)
    save("recent", output=folder / "recent", quiet=True)
    return folder / "mine", folder / "recent"


def chat(folder, typed, *flags, status=0):
    done = CliRunner().invoke(app, ["chat", str(folder), "--allow-code", *flags], input=typed, catch_exceptions=False)
    assert done.exit_code == status
    return done


def user(text):
    return {"role": "user", "content": text}


def test_it_shows_the_reply_the_items_and_the_links_and_remembers_the_talk(folders):
    model, messages, expected = load_model(folders[0], allow_code=True), [], []
    for text, links in ((LIKED, "The Amber Easel; romance"), ("Another, please.", "nothing")):
        messages.append(user(text))
        reply, (first, second) = model.respond(messages), model.recommend(messages, 2)
        expected += [f"you: {text}", f"<i>mine</i>: {reply}", f"  1. {first['title']}", f"  2. {second['title']}"]
        expected += [f"  Linked: {links}", ""]
        messages.append({"role": "assistant", "content": reply})
    assert chat(folders[0], f"{LIKED}\r\n\r\nAnother, please.", "--shown", "2").stdout.splitlines() == expected


def test_a_chat_starts_again_ends_and_outlives_a_failure(folders):
    done = chat(folders[0], "say a\ncrash\nsay b\n/new\nsay c\n/QUIT\nsay d\n", status=1)
    replies = [line.partition(": ")[2] for line in done.stdout.splitlines() if line.startswith("<i>")]
    assert replies == ["say a after 1", "say b after 3", "say c after 1"]
    assert "No answer. RuntimeError: a private cause" in done.stderr


def test_no_text_steers_the_terminal(folders):
    printed = chat(folders[0], b"say \x1b]0;title\x07 [bold]\xc2\x9b\xff\xe2\x80\xae\n").stdout
    assert printed.replace("\n", "").isprintable()
    assert "say \\x1b]0;title\\x07 [bold]\\x9b\ufffd\\u202e after 1" in printed
    assert "<b>bold</b>\\x1b[2J" in printed


def test_it_shows_pearls_sentence_and_its_filters(server, laptops, tmp_path):
    save("pearl-no-gen", llm=server.llm(), set={"selection": "fixed"}, output=tmp_path / "model", quiet=True)
    server.model = lambda messages: '{"brand": ["norvik"]}' if "Only Norvik" in messages[-1][1] else "Only Norvik."
    printed = chat(tmp_path / "model", "A Norvik laptop, please.\n").stdout
    assert printed.splitlines()[1:4] == ["pearl-no-gen:", "  Filters: brand: norvik", "  Sentence: Only Norvik."]


def test_it_shows_the_filters_that_a_filtered_list_rests_on(tmp_path):
    members = {"base": "popularity", "extractor": "mentions"}
    save("filtered", datasets="demo-laptops-typed", set=members, output=tmp_path / "model", quiet=True)
    assert "filters: brand: norvik" in chat(tmp_path / "model", "I want a Norvik laptop.\n").stdout.lower()


def test_it_quotes_demonstrations_from_the_training_dialogues(folders, demo):
    printed = chat(folders[0], "say a\n").stdout
    assert f"  Demonstration: {demo.splits['train'][0].turns[1].text}\n" in printed


@pytest.fixture(scope="module")
def url(folders):
    with served(*folders, "--allow-code") as address:
        yield address


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.wait()

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [each.get_property("textContent") for each in self.find(selector)]

    def wait(self):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: self.find("#send")[0].is_enabled())

    def say(self, text):
        self.browser.execute_script("arguments[0].value = arguments[1]", self.find("#message")[0], text)
        self.find("#message")[0].send_keys(Keys.ENTER)
        self.wait()


@pytest.fixture
def page(browser, url):
    yield Page(browser, url)
    assert browser.get_log("browser") == []


def test_two_systems_answer_side_by_side(page, folders):
    page.say(LIKED)
    assert page.texts("h2") == ["<i>mine</i>", "recent"]
    for place, folder in enumerate(folders, start=1):
        items = load_model(folder, allow_code=True).recommend([user(LIKED)], 5)
        assert page.texts(f".answer:nth-child({place}) .items li") == [item["title"] for item in items]
    assert page.texts(".found") == ["Linked: The Amber Easel; romance"] * 2
    left, right = (answer.rect for answer in page.find(".answer"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"] == page.find("h2")[1].rect["x"]


def test_markup_stays_text_on_the_page(page):
    page.say(f"say {MARKUP}")
    assert page.texts(".said, .reply, .sentence") == [f"say {MARKUP}", f"say {MARKUP} after 1", f"Sentence: {MARKUP}"]
    assert (page.browser.title, page.find("img, b, i")) == ("crsbench chat", [])


def test_the_page_remembers_the_talk_outlives_a_failure_and_starts_again(page):
    for text in ("say a", "crash", "say b"):
        page.say(text)
    assert page.texts(".reply") == ["say a after 1", "say b after 3"]
    assert len(page.find(".error")) == len(page.browser.get_log("browser")) == 1
    page.find("#restart")[0].click()
    page.say("say c")
    assert page.texts(".reply") == ["say c after 1"]
