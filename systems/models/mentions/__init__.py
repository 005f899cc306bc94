"""An extractor with no LLM: it finds listed and new values in a dialogue, and classifies each mention.

It finds the values that the filter space, the catalogue and the labels list, allowing for misspellings and parts of
names (`spotting`). It finds new values of open keys, such as a date or a town, by their shape and the words around them
(`finder`). For a `number` key, each number may stand for itself, a bound or one end of a range, and a unit after it is
converted to the key's (`numbers`).

Logistic regressions then score each turn's topic, each mention and each key, and a last one chooses among the candidate
values (`model`). That one also sees the attributes of the offered items, which tell what "affordable" meant.
"""
