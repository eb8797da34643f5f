"""Models, training loops and indexes. Nothing here prints, exits or knows of the app."""
