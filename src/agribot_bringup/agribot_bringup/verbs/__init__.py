"""Each module is a verb of the agribot command, and each package a group of verbs.

A verb has a docstring for its help, add_arguments(parser) and run(options) -> Outcome. All are
imported at every start, so heavy imports belong inside run.
"""
