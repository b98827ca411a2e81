"""The fields of a preview: a module for each, with its table of rules."""
