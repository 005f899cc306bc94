"""The kinds of report. Each builds rows of data, and tables of `model` for reading."""
