"""The web app, as a Hugging Face Space runs it."""

from demo.server import serve

if __name__ == "__main__":
    serve()
