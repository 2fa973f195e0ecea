"""Print the configuration: python -m cyops."""

from . import get_config

if __name__ == "__main__":
    for key, value in get_config().items():
        print(f"{key}: {', '.join(value) if isinstance(value, list) else value}")
