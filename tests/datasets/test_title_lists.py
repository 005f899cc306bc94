"""Which list of a reply answers, and where its titles end. The films, books and products are invented."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.datasets import Dataset, Filter, Item, TitleResolver

TITLES = {
    "otters": "Twelve Otters (1995)",
    "moss": "Moss, Rain and Ladders (2010)",
    "ember": "Ember (2001)",
    "ferry99": "Oval Ferry (1999)",
    "ferry05": "Oval Ferry (2005)",
    "orbit": "Orbit: Unlikely (1996)",
    "garden": "The Tin Garden (1980)",
    "year": "1984",
    "1984": "Salt Road",
    "1": "Comedy",
    "it": "It (2017)",
    "phone": "zPhone 15",
    "camera": "Lumo EX R6",
    "cable": "Cable 1.5 m",
    "pipe": "Pipe 1/2 in",
    "bag": "Sleeping Bag -5",
    "drill": "Drill (1800 W)",
    "disk": "Korva T7 1TB",
    "screen": 'Vanta 65" TV',
    "hindi": "नीला दाल",
    "thai": "บ้านดิน",
    "korean": "푸른 등대",
    "chinese": "雨中灯塔",
    "russian": "Тихий маяк",
}
ATTRIBUTES = {"1984": (Filter("author", "Ada Quill"),), "camera": (Filter("brand", "Norda"),)}


def resolver_of(titles):
    items = [Item(id, title, attributes=ATTRIBUTES.get(id, ())) for id, title in titles.items()]
    return TitleResolver(Dataset("d", {"train": [], "valid": []}, items))


RESOLVER = resolver_of(TITLES)


def read(reply, resolver=RESOLVER):
    return [resolver.find(entry) for entry in resolver.titles_in(reply)]


SAME_ITEM = {
    "ember": [
        *("Ember - strong", "Ember - A slow burn", "Ember: A tense thriller", "Ember - Sci-Fi Thriller", "Ember!"),
        *("Ember (2001) - Ada Quill", "**Ember** - Ada Quill", "**Ember** (Ada Quill)", '"Ember" by Quill'),
        *("Ember by J.R.R. Quill", "Ember (Director: Ada Quill)", "Ember [2001]", "Ember (2001 film)", "🔥 Ember 🔥"),
        *("**Title:** Ember", "Best overall: **Ember**", "**For a rainy night:** *Ember*", "Ada Quill's *Ember*"),
        *("***Ember***", '**"Ember"** (2001)', "<b>Ember</b>", "Ember ⭐ 8.5/10", "Ember - This one is long."),
        *("**Ember** is slow, but worth it", "Ember | 2001 | Drama", "Ada Quill - *Ember*", "Ember [1]", "1️⃣ Ember"),
        *(
            "Ember—a slow burn",
            "Ember, directed by Ada Quill",
            "Ember (Ada Quill, 2001)",
            "Ember | 8.8/10 | Slow Burn",
            "**Runner-up:** Ember",
            "Ember - Tense, long and very slow.",
            "Ember (2001): Ada Quill directs.",
            "**Ember:** Two cops chase a thief across town.",
        ),
    ],
    "1984": [
        "Salt Road - Ada Quill",
        "Salt Road (Ada Quill)",
        "Ada Quill: Salt Road",
        "Salt Road by Quill",
        "Salt Road, Ada Quill",
        "1984",
    ],
    "year": ["1. 1984", '"1984"', "1984 - bleak"],
    "phone": [
        "zPhone 15 - $799",
        "**zPhone 15** (799 €)",
        "zphone15",
        "zPhone 15: 128GB storage",
        "zPhone™ 15",
        "**zPhone 15** - Best Value",
        *("zPhone 15 (around $699)", "zPhone 15 for $799", "zPhone 15 - starting at $799", "zPhone 15 (~$699)"),
    ],
    "camera": ["Norda Lumo EX R6", "Lumo EX-R6: great in low light"],
    "screen": ["Vanta 65-inch TV", "Vanta 65 inch TV", "**Vanta 65” TV** - bright"],
    "cable": ["Cable 1,5 m", "Cable (1.5m)"],
    "pipe": ["Pipe ½ in"],
    "drill": ["Drill (1800 W) - strong", "Drill 1800W", "Drill, 1800 W"],
    "disk": ["Korva T7 (1 TB)", "**Korva T7** - 1TB - fast", "Korva T7: 1TB storage - $99"],
    "hindi": ["नीला दाल - यह एक अच्छी फ़िल्म है।"],
    "korean": ["푸른 등대 - 김하늘 감독의 걸작", "푸른 등대 (Blue Lighthouse)", "**푸른 등대**는 좋은 영화입니다."],
    "chinese": [
        "《雨中灯塔》王小明",
        "**王小明「雨中灯塔」**",
        "雨中灯塔\uff1a一部关于海边小镇的小说。",
        "1、雨中灯塔\uff082019年\uff09",
    ],
    "russian": ["«Тихий маяк» — Анна Перова", "Анна Перова — «Тихий маяк»", "Тихий маяк — книга для зимы"],
}
ANOTHER_ITEM = [
    *("Ember - Rekindled", "Ember: Far from home", "Ember - Far from home", "Ember: Far from home.", "Ember (Part II)"),
    *("**Ember**: Rekindled", "**Ember** Rekindled", "**Ember: far from home** - fun", "Ember: Rekindled, a fun film"),
    *(
        "Ember - Rekindled is a fun film",
        "Ember is falling",
        "Ember: far from home",
        "Ember: The movie",
        "Ember by Night",
        "Ember, actually",
        "Dark Sky: Ember",
    ),
    *("Gone Away - like *Ember*", "**Gone Away**: *Ember* fans will love it", "~~Ember~~", "Ember (2001): Part Two"),
    *("**zPhone 15** mini", "zPhone 15 - mini", "zPhone 15 (128 GB)", "zPhone 15+", '"zPhone 15" Pro - a fine phone'),
    *(
        "zPhone 15, blue",
        "zPhone 15 (Kids)",
        "zPhone 1.5",
        "**zPhone 15** case",
        "Lumo EX R6 (Mark III)",
        "**Lumo EX R6** (Mark III)",
    ),
    *("Lumo EX R6 - second edition", "Other Lumo EX R6", "Cable 15 m", "Pipe 12 in", "Pipe 1.2 in", "Sleeping Bag 5"),
    *(
        "Drill (1900 W)",
        "Korva T7: 2TB storage",
        "Salt Road - Dark Tide",
        "नीला दिल",
        "บ้านดีน",
        "푸른 등대: 마지막 파도",
    ),
    *("푸른 등대 - 귀환", "雨中灯塔\uff1a归来", "《雨中灯塔》2", "Тихий маяк: Новая волна", "Тихии маяк"),
    *("**Ember** \u2013 Dark Tide", "**Ember** (Rekindled)", "**Lumo EX R6** (Ti)", "**Ember** - Dark Tide (2001)"),
    *("**Ember** - Dark Tide: a fine film", "**Ember** (Rekindled) - fun", "Vanta 55-inch TV", "Ember, Dark Tide"),
    *("zPhone 15 Pro for $799", "zPhone 15 - $799 (128 GB)"),
]


@pytest.mark.parametrize(("id", "written"), [(id, each) for id, forms in SAME_ITEM.items() for each in forms])
def test_words_that_cannot_be_more_of_a_name_are_dropped(id, written):
    assert RESOLVER.find(written) == id


@pytest.mark.parametrize("written", ANOTHER_ITEM)
def test_words_that_may_be_more_of_a_name_are_kept(written):
    assert RESOLVER.find(written) is None


A, B, C, OTHER = "Twelve Otters", "Gone Away", "Ember", "The Tin Garden"
LAYOUTS = {
    "headings": "# Movie Night\n## {A}\n- Genre: Drama\n## {B}\n- {O}\n## {C}\nSlow.\n## Final thoughts\nEnjoy!",
    "nested": "- **{A}**\n  - Genre: Drama\n- **{B}**\n  - {O}\n  - Oval Ferry\n  - It\n- **{C}**",
    "details not indented": "1. {A}\n- {O}\n2. {B}\n\nIt is like {O}.\n\n3. {C}\n- Oval Ferry",
    "details as siblings": "- {A}\n- Genre: Drama\n- {B}\n- Why: it is slow\n- {C}",
    "bold lines": "Since you liked **{O}**, try:\n\n**{A}** - fun.\nSimilar:\n- It\n\n**{B}** - sad.\n\n**{C}** - hot.",
    "questions": "**{A}** - fun.\n**{B}** - sad.\n**{C}** - hot.\n\nTo refine:\n1. Old films?\n2. Seen {O}?",
    "liked list": "Films you liked:\n1. {O}\n2. It\n\nMy picks:\n1. {A}\n2. {B}\n3. {C}",
    "liked lines": "You have already seen:\n{O}\nIt\n\nI recommend:\n{A}\n{B}\n{C}",
    "not these": "Not these:\n1. {O}\n\nBetter:\n1. {A}\n2. {B}\n3. {C}",
    "to avoid": "1. {A}\n2. {B}\n3. {C}\n\nI would not recommend:\n1. {O}",
    "like those": "Here are films similar to the ones you liked:\n- {A}\n- {B}\n- {C}",
    "praise first": "**{O}** - a great choice!\n\nYou may also enjoy:\n1. {A}\n2. {B}\n3. {C}",
    "under the liked title": "## {O}\n1. {A}\n2. {B}\n3. {C}",
    "criteria first": "Things to consider:\n1. **Mood**: light or dark\n2. **Time**\n\nPicks:\n1. {A}\n2. {B}\n3. {C}",
    "example first": 'For example: ["{O}", "It"]\n\nMy answer: ["{A}", "{B}", "{C}"]',
    "example last": "1. {A}\n2. {B}\n3. {C}\n\nExample format:\n1. {O}",
    "in the format": 'Here is the list in JSON format:\n["{A}", "{B}", "{C}"]\nNotes:\n- They are all short.',
    "draft": "Candidates:\n- {O}\n- {C}\n\nFinal ranking:\n1. {A}\n2. {B}\n3. {C}",
    "summary": "1. {A}\n2. {B}\n3. {C}\n\nIn short:\n| Title | Year |\n|-|-|\n| {C} | 2001 |\n| {O} | 1980 |",
    "genres": "### Comedy\n- {A}\n### Drama\n- {B}\n### Slow burns\n- {C}",
    "genres in a list": "1. **Comedy**\n   - {A}\n2. **Thrillers**\n   - {B}\n   - {C}",
    "genres on a line": "- **Drama:** {A}, {B}\n- **Crime:** {C}",
    "top pick": "My top pick is **{A}**.\n\nAlternatives:\n- {B}\n- {C}",
    "top pick heading": "### Top pick\n**{A}** - fun.\n### Alternatives\n1. {B}\n2. {C}",
    "title fields": "1. **Title:** {A}\n   **Genre:** Drama\n2. **Title:** {B}\n3. **Title:** {C}",
    "title fields below": "## Pick 1\n- Title: {A}\n## Pick 2\n- Title: {B}\n## Pick 3\n- Title: {C}\n- Genre: Drama",
    "title lines": "Title: {A}\nMood: Calm\n\nTitle: {B}\nMood: Sad\n\nTitle: {C}\nMood: Tense",
    "yaml": "```yaml\nbooks:\n  - name: {A}\n    pages: 300\n  - name: {B}\n  - name: {C}\n```",
    "authors": "1. {A} - Ada Quill\n2. {B} - Ben T. Marsh\n3. {C} - Cora Lind",
    "authors first": "1. Ada Quill - {A}\n2. Ben Marsh - {B}\n3. Cora Lind - {C}",
    "short reasons": "1. {A} - Wet and wild\n2. {B} - Told backwards\n3. {C} - Cops and robbers",
    "sentences as items": "1. If you liked *{O}*, try **{A}**.\n2. Watch **{B}** next.\n3. I also suggest {C}.",
    "countdown": "3. {C}\n2. {B}\n1. {A}",
    "other numbers": "#1 {A}\n#2 {B}\n#3 {C}",
    "bold numbers": "**1.** {A}\n**2.** {B}\n**3.** {C}",
    "html": "<ol><li>{A}</li><li>{B}</li><li>{C}</li></ol>",
    "quoted": "> 1. {A}\n> 2. {B}\n> 3. {C}",
    "json keys": '[{{"id": 1, "movieTitle": "{A}"}}, {{"movieTitle": "{B}", "like": "{O}"}}, {{"movieTitle": "{C}"}}]',
    "json arrays": '{{"liked": ["{O}"], "recommendations": ["{A}", "{B}", "{C}"], "reasons": ["It", "b", "c"]}}',
    "json by title": '{{"{A}": "fun", "{B}": "sad", "{C}": "hot"}}',
    "json by rank": '[{{"rank": 3, "name": "{C}"}}, {{"rank": 1, "name": "{A}"}}, {{"rank": 2, "name": "{B}"}}]',
    "json groups": '[{{"name": "Calm", "films": ["{A}", "{B}"]}}, {{"name": "Tense", "films": ["{C}"]}}]',
    "json lines": '{{"title": "{A}"}}\n{{"title": "{B}"}}\n{{"title": "{C}"}}',
    "json cut off": '["{A}", "{B}", "{C}", "It',
    "python": "['{A}', '{B}', '{C}',]",
    "table": "| Rank | Because you liked | Try |\n|-|-|-|\n| 1 | {O} | {A} |\n| 2 | It | {B} |\n| 3 | It | {C} |",
    "table with names": "Director name | Film | Like\n-|-|-\nAda | {A} | {O}\nBen | {B} | It\nCora | {C} | It",
    "table on its side": "| | {A} | {B} | {C} |\n|-|-|-|-|\n| Price | 1 | 2 | 3 |",
    "sentence": "Since you liked {O}, I would recommend {A}, {B}, and {C}. Have you seen Oval Ferry?",
    "sentences": "It depends. Try {A} by Ada Quill, which is better than {O}. I also suggest {B} or {C} for tonight.",
    "paragraphs": "**{A}** is fun, like **{O}**.\n\n**{B}** is a sad one.\n\nFans of *It* will love **{C}**.",
    "acknowledgement": "{O} is great! If you liked it, start with {A}. {B} is another option. {C} is slow.",
    "subject": "If you liked {O}, {A} is for you. Then try {B} or {C}.",
    "authors in a sentence": 'As you liked "{O}" by Ada Quill and "It" by Ben Marsh, read "{A}", "{B}" and "{C}".',
    "labelled sentences": "Top Pick: {A} is a fine film.\n\nAlternative 1: {B} is slow.\n\nAlternative 2: {C} is hot.",
    "marks on their own lines": "1.\n   name: {A}\n   size: 1\n2.\n   name: {B}\n3.\n   name: {C}\n   size: 2",
    "under a line": "{O} (1980)\n* Genre: Drama\n\n1. {A}\n2. {B}\n3. {C}",
    "invented turns": "{A}\n{B}\n{C}\n[|Human|] More!\n1. {O}\n2. It",
    "letters": "a) {A}\nb) {B}\nc) {C}",
    "roman numerals": "I. {A}\nII. {B}\nIII. {C}",
    "ranks": "Rank 1: {A}\nRank 2: {B}\nRank 3: {C}",
    "bare numbers": "1\t{A}\n2\t{B}\n3\t{C}",
    "numbers and dashes": "1 - {A}\n2 - {B}\n3 - {C}",
    "ordinals": "First, {A}. Second, {B}. Third, {C}.",
    "taste first": "## Your taste\n- {O}\n- It\n## Recommendations\n- {A}\n- {B}\n- {C}",
    "for a taste": "Based on your favorites:\n- {A}\n- {B}\n\nYou might also like:\n- {C}",
    "asked about": "1. {A}\n2. {B}\n3. {C}\n\nHave you seen any of these?\n1. {O}\n2. It",
    "json numbered keys": '{{"movie1": "{A}", "movie2": "{B}", "movie3": "{C}"}}',
    "json with a title": '{{"title": "{O}", "picks": ["{A}", "{B}", "{C}"], "similar_movies": ["It"]}}',
    "table of genres": "| Genre | Picks |\n|-|-|\n| Drama | {A}, {B} |\n| Crime | {C} |",
    "series with years": "{A} (1995), {B} (2020), {C} (2001)",
    "a heading on a line": "Movie Night Ideas\n\n{A}\n{B}\n{C}\nHappy watching",
    "bold throughout": "**Here are my picks:**\n**{A}**\n**{B}**\n**{C}**\n**Enjoy!**",
    "placeholders": '["Title A", "Title B"]\n["{A}", "{B}", "{C}"]',
    "plots": "1. {A}: Ada is a thief who swims.\n2. {B}: Two cops go to sea.\n3. {C}: A town burns all night.",
    "special tokens": "1. {A}<br>2. {B}<br>3. {C}<|im_end|>",
    "json top pick": '{{"top_pick": "{A}", "alternatives": ["{B}", "{C}"]}}',
    "rows alone": "| {A} | Drama |\n| {B} | Drama |\n| {C} | Crime |",
    "colours": "\x1b[32m1. {A}\n2. {B}\n3. {C}\x1b[0m",
    "commas": "{A}, {B}, {C}",
    "semicolons": "Sure! Recommendations: {A}; {B}; {C}.",
    "top pick in a heading": "## Top pick: {A}\nIt is fun.\n\n## Alternatives\n1. {B}\n2. {C}",
    "alternatives under a top pick": "## Top pick: {A}\n- Genre: Drama\n\nAlternatives:\n- {B}\n- {C}",
    "alternatives in a lower heading": "## Best match: **{A}**\nFun.\n### Other options\n- {B}\n- {C}",
    "list right under a top pick": "## Top pick: {A}\n\nYou might also like:\n1. {B}\n2. {C}",
    "offer and others": "I recommend **{A}**.\n\nOther options:\n- {B}\n- {C}",
    "words before the first number": "Sure, here you go: 1. {A}\n2. {B}\n3. {C}",
    "speaker before the first number": "Assistant: 1. {A}\n2. {B}\n3. {C}",
    "first number in the prompt": "{A}\n2. {B}\n3. {C}",
    "first number in the prompt, with details": "{A} (1995)\n   Like {O}.\n2. {B}\n3. {C}",
    "first number left out": "Here you go:\n{A}\n2. {B}\n3. {C}",
    "if you liked column": "| If you liked | Watch |\n|-|-|\n| {O} | {A} |\n| It | {B} |\n| It | {C} |",
    "liked title column": "| Movie you liked | Next |\n|-|-|\n| {O} | {A} |\n| It | {B} |\n| It | {C} |",
    "instead of column": "| Instead of | Try |\n|-|-|\n| {O} | {A} |\n| It | {B} |\n| It | {C} |",
    "why column": "| Film | Why you'll love it |\n|-|-|\n| {A} | fun |\n| {B} | sad |\n| {C} | hot |",
    "you will love column": "| You'll love | Genre |\n|-|-|\n| {A} | Drama |\n| {B} | Drama |\n| {C} | Crime |",
    "liked in prose": "**{O}** is a great film! I would suggest **{A}**, **{B}** or **{C}**.",
    "liked in a paragraph": "**{O}** is a classic.\n\nTry **{A}**, **{B}** or **{C}**.",
    "praised choice": "Great choice, {O}! I recommend {A}, {B}, and {C}.",
    "owned in prose": "You already own the {O}, so I suggest {A}, {B}, or {C}.",
    "rejected in prose": "Skip {O}. Watch {A}, {B}, or {C} instead.",
    "left out in prose": "I left out **{O}**, as you asked. Try **{A}**, **{B}** or **{C}**.",
    "owned list": "Already in your library:\n- {O}\n- It\n\nI recommend:\n- {A}\n- {B}\n- {C}",
    "rejected list": "I ruled out:\n- {O}\n- It\n\nTry:\n- {A}\n- {B}\n- {C}",
    "described, then offered": "**{A}** is a fine film. You could also try **{B}** or **{C}**.",
    "inline brackets": "I suggest (1) {A}, (2) {B}, and (3) {C}.",
    "inline brackets alone": "(1) {A}, (2) {B}, and (3) {C}",
    "labels in bold": "**Top pick:** {A}\n**Runner-up:** {B}\n**Wildcard:** {C}",
    "labels in a list": "1. **Best overall:** {A}\n2. **Runner-up:** {B}\n3. **For a rainy day:** {C}",
    "free labels": "- Something light: {A}\n- Something sad: {B}\n- Something tense: {C}",
    "questions that offer": "Have you seen {A} (1995)? Or {B} (2020)? Or maybe {C}?",
    "one question": "Have you seen {A}, {B}, or {C}?",
    "authors after commas": "1. {A}, Ada Quill\n2. {B}, Ben Marsh\n3. {C}, Cora Lind",
    "one common name": "1. {A} - Mary Quill\n2. {B} - Bex Marsh\n3. {C} - Cora Lind",
    "ratings between bars": "1. {A} | 8.8/10 | Heist\n2. {B} | 7/10 | Slow Burn\n3. {C} | 8.1/10 | Neo Noir",
    "taglines": "1. **{A}** - Best Battery Life\n2. **{B}** - Budget Pick\n3. **{C}** - Heist Thriller",
    "authors after commas on lines": "{A}, Ada Quill\n{B}, Ben Marsh\n{C}, Cora Lind",
    "one label": "1. {A}\n2. {B}\n3. **Runner-up:** {C}",
    "headings with labels": "## Top pick: {A}\nFun.\n## Runner-up: {B}\nSad.\n## Also consider\n- {C}",
    "ranking under a top pick": "## Top pick: {A}\n1. {B}\n2. {C}",
    "looking back": "{O} is great! If you liked it, you might also like {A}, {B}, and {C}.",
    "favourite column": "| Favorite Movie | Pick |\n|-|-|\n| {O} | {A} |\n| It | {B} |\n| It | {C} |",
    "not to be skipped": "Don't skip these:\n1. {A}\n2. {B}\n3. {C}",
    "places to watch": "1. {A}\n2. {B}\n3. {C}\n\nYou can also stream them on:\n- Streambox\n- Reel Time",
    "inline with a sign-off": "Try (1) {A}, (2) {B}, and (3) {C}. Enjoy!",
    "plots after bold": "1. **{A}**: Ada, a thief, swims home.\n2. **{B}**: Sad.\n3. **{C}**: Bo, a cook, finds a map.",
    "sign-off": "{A}\n{B}\n{C}\nEnjoy!",
    "question after the list": "1. {A}\n2. {B}\n3. {C}\n\nWhat are you in the mood for?\n1. Comedy\n2. Drama",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_list_that_answers_is_read_at_its_top_level(layout):
    assert read(LAYOUTS[layout].format(A=A, B=B, C=C, O=OTHER)) == ["otters", None, "ember"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("1. **Gone Away**\n   - Ember\n2. **Far Shore**\n   - It", [None, None]),
        ("As you know **Ember**:\n1. Gone Away\n2. Far Shore", [None, None]),
        ("Dramas:\n1. Gone Away\n2. Far Shore\n\nComedies:\n1. Ember", [None, None, "ember"]),
        ("1. Gone Away (2001)\n2. Far Shore (2002)\n\nAlso:\n- Ember", [None, None, "ember"]),
        ("| Title | Similar |\n|-|-|\n| Gone Away | Ember |", [None]),
        ("1. Ember - Rekindled\n2. Twelve Otters - The Last Tide\n3. It - Dark Water", [None] * 3),
        ("1. Ember - Rekindled, a fine film\n2. It - a sad film\n3. Salt Road - a fine film", [None, "it", "1984"]),
        ("1. ember - rekindled\n2. it - dark water\n3. salt road - the last tide", [None] * 3),
        ("It\nEmber, Ashes\nSalt Road", ["it", None, "1984"]),
        ("### Gone Away\nWatch **Ember** after it.\n### Far Shore\n- Genre: Drama", [None, None]),
        ("1. Ember: Rekindled is a fine film.\n2. It: Dark Water is a sad film.", [None, None]),
        ("1. Ember\n2.\n3. It", ["ember", None, "it"]),
        ("1. **Oval Ferry**\n   - Year: 2005\n2. Oval Ferry\n   - Year: 1970", ["ferry05", None]),
        ("1. 1984\n2. It", ["year", "it"]),
        ('[{"title": "1984"}, {"title": "Ember", "subtitle": "Rekindled"}]', ["year", None]),
        ('["1984", "ember"]', ["1984", "ember"]),
        ('[{"brand": "Korva", "model": "T7", "capacity": "1TB"}, {"brand": "Korva", "model": "T7"}]', ["disk", None]),
        ("I recommend Ember.", ["ember"]),
        ("Ember", ["ember"]),
        ("I recommend Ember \u2013 Rekindled, 20th Night, and It.", [None, None, "it"]),
        ("I recommend Ember and Ashes.", [None]),
        ("I recommend the zPhone 15 mini or the Lumo EX R6.", [None, "camera"]),
        ("I suggest Orbit: Unlikely, Moss, Rain and Ladders, and Ember: Far from home.", ["orbit", "moss", None]),
        ("ember, gone away, twelve otters", ["ember", None, "otters"]),
        ("推荐\uff1a雨中灯塔、远山、雨中灯塔2。", ["chinese", None, None]),
        ("我推荐《远山》和《雨中灯塔》。", [None, "chinese"]),
        ("1. Ember - Dark Tide\n2. It - Cold Harbour\n3. Salt Road - Iron Dawn", [None] * 3),
        ("Books:\n1. Ember - Dark Tide\n2. It - Cold Harbour\n3. Salt Road - Iron Dawn", [None] * 3),
        ("1. **Ember** (Dark Tide)\n2. **It** (Cold Harbour)\n3. **Salt Road** (Iron Dawn)", [None] * 3),
        ("1. Dark Sky: Ember\n2. Far Shore: Dawn\n3. It", [None, None, "it"]),
        ("| If you liked | Try |\n|-|-|\n| Ember | Gone Away |\n| It | Far Shore |", [None, None]),
        ("1. Dark Sky: Ember\n2. Far Shore: It\n3. Salt Road", [None, None, "1984"]),
        ("1. Gone Away - Comedy\n2. Far Shore - It\n3. Salt Road", [None, None, "1984"]),
        ("1. Ember (Dark Tide)\n2. It (Crime Drama)\n3. Salt Road", [None, "it", "1984"]),
        ("Top pick: Ember\n\nAlternatives:\n1. Embers\n2. It", ["ember", None, "it"]),
        ("Sure. Ember.", ["ember"]),
        ("Have you seen Ember (2001)?", ["ember"]),
        ("I recommend Ember. Enjoy!", ["ember"]),
    ],
)
def test_unknown_titles_keep_their_places_and_nothing_stands_in_for_them(reply, expected):
    assert read(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "It is hard to say. Tell me more!",
        "I am glad that you liked **Ember**. What else do you enjoy?",
        "1. Which genres do you like?\n2. Have you seen Ember?",
        "Films you liked:\n- Ember\n- It",
        "I would not recommend Ember.",
        'The format is ["Ember", "It"], but I cannot help.',
        '{"error": "no answer"}',
        "What are you in the mood for?\n1. Comedy\n2. Drama\n3. Something Else",
        "Happy to help! Which do you prefer?\n- Comedy\n- Horror",
        "Do you like Comedy or Drama?",
    ],
)
def test_a_reply_that_puts_no_title_forward_has_no_list(reply):
    assert RESOLVER.titles_in(reply) == []


@pytest.mark.parametrize("sign_off", ["Enjoy!", "Good luck!", "Glad I could help. Have Fun!", "Enjoy your evening!"])
def test_a_sign_off_is_no_title_even_if_the_catalogue_has_it(sign_off):
    resolver = resolver_of({title: title for title in ("Enjoy", "Good Luck", "Have Fun", "Ember")})
    assert read(sign_off, resolver) == []
    assert read(f"I recommend Ember. {sign_off}", resolver) == ["Ember"]


@pytest.mark.parametrize(
    "piece",
    [
        '["',
        '{"a":',
        "[a](",
        "*a ",
        "A, ",
        "- ",
        "1. A - b\n",
        "> ",
        "“",
        "A\n",
        "|a",
        ",",
        ", ",
        "a,",
        pytest.param("Ab, " * 800 + "\n", id="long lines"),
        pytest.param("," * 3000 + "\n", id="lines of commas"),
    ],
)
def test_a_reply_that_repeats_itself_is_read_quickly(piece):
    started = time.process_time()
    assert "ember" not in read(piece * (200_000 // len(piece)))
    assert time.process_time() - started < 5


def test_a_long_reply_of_names_between_commas_is_read_quickly():
    lines = [", ".join(f"W{line}x{place}" for place in range(400)) for line in range(40)]
    started = time.process_time()
    assert read("\n".join(["1. Ember", "2. It", *lines])) == ["ember", "it"]
    assert time.process_time() - started < 8


STOCK = {
    "Amber Kiln": ["Amber Kiln: Far from home", "Amber Kiln - Reloaded", "Amber Kiln 2", "Amber Kiln (Part II)"],
    "The Last Heron (1999)": ["The Last Heron (1979)", "The Last Heron: Dawn", "The Lost Heron (1999)"],
    "Moss, Rain and Ladders": ["Moss, Rain and Ladders II", "Moss, Rain and Adders"],
    "Orbit: Unlikely": ["Orbit: Unlikely - The Return", "Orbit: Likely"],
    "zPhone 15": ["zPhone 15 mini", "zPhone 16", "zPhone 15 (128 GB)", "zPhone 15+"],
    "Cable 1.5 m": ["Cable 15 m", "Cable 1.5 cm"],
    "Drill (1800 W)": ["Drill (1900 W)", "Drill (1800 kW)"],
    "Non-Stick Pan": ["Stick Pan", "Non-Stick Pan XL"],
    "Тихий маяк": ["Тихий маяк 2", "Тихий маяк: Новая волна"],
    "नीला दाल": ["नीला दिल"],
    "푸른 등대": ["푸른 등대 2", "푸른 등대: 귀환"],
    "雨中灯塔": ["雨中灯塔2", "雨中灯台"],
}
"""Each title, and that title with one thing changed."""
SHOP = resolver_of({title: title for title in [*STOCK, OTHER]})


@st.composite
def writers(draw):
    """A way to write titles out as a reply."""
    mark = draw(st.sampled_from(["{}", "**{}**", "*{}*", '"{}"', "“{}”", "[{}](https://shop.example/a_b)", "`{}`"]))
    reason = draw(st.sampled_from(["", " - a fine pick", ": You will like this one.", " — well made", " ($19.99)"]))
    bullet = draw(
        st.sampled_from(["{n}. ", "{n}) ", "({n}) ", "- ", "* ", "• ", "### ", "## {n}. ", "{n}. Title: ", ""])
    )
    detail = draw(st.sampled_from(["", "\n", "\n   - Genre: Drama", f"\n   - {OTHER}", "\n   Why: it suits you."]))
    key = draw(st.sampled_from(["title", "Name", "product_name", "Book Title", "recommendation"]))
    before = draw(
        st.sampled_from(["", "Sure!\n\n", f"Since you liked **{OTHER}**, try these:\n", "<think>No.</think>"])
    )
    after = draw(st.sampled_from(["", "\n\nEnjoy!", f"\n\nTo refine:\n1. Old or new?\n2. More like {OTHER}?"]))

    def in_sentence(title):
        """Only its marks can show that a comma belongs to an unknown title."""
        return f'"{title}"' if "," in title and title not in STOCK else mark.format(title)

    bodies = [
        lambda titles: "\n".join(
            f"{bullet.format(n=n)}{mark.format(title)}{reason}{detail}" for n, title in enumerate(titles, 1)
        ),
        lambda titles: "\n".join([f"| # | {key} |", "|-|-|", *(f"| 1 | {mark.format(title)} |" for title in titles)]),
        lambda titles: f"```json\n{json.dumps({'results': [{key: title, 'like': OTHER} for title in titles]})}\n```",
        lambda titles: repr(titles),
        lambda titles: "I would recommend {}, {}, and {}.".format(*map(in_sentence, titles)),
    ]
    body = draw(st.sampled_from([bodies[0], *bodies]))
    return lambda titles: f"{before}{body(titles)}{after}"


LABELS = st.lists(st.sampled_from(list(STOCK)), min_size=3, max_size=3, unique=True)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(LABELS, writers())
def test_labels_in_any_ordinary_form_are_all_found_in_order(labels, write):
    assert read(write(labels), SHOP) == labels


@settings(max_examples=300, derandomize=True, deadline=None)
@given(LABELS, writers(), st.integers(0, 2), st.data())
def test_a_label_with_one_thing_changed_is_a_miss_that_keeps_its_place(labels, write, place, data):
    written = [*labels[:place], data.draw(st.sampled_from(STOCK[labels[place]])), *labels[place + 1 :]]
    assert read(write(written), SHOP) == [*labels[:place], None, *labels[place + 1 :]]
