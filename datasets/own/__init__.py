"""A user's dataset: a folder of files, or what a plug-in has loaded."""
