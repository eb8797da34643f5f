"""All that a person touches: the command line and the web app, as thin layers over core."""
