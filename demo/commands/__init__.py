"""The commands of `impasto`. Each imports what it needs when it runs, which keeps `--help` instant."""
