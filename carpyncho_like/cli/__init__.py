"""The command line. Each command imports what it needs when called, to keep start-up short."""
