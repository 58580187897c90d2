"""The command line: options in, one operation, and its report out."""
