"""Settings in TOML, YAML or JSON, chosen by the file's name."""

import re
from pathlib import Path
from typing import Any

from doneness.config.decode import parse_json, parse_toml, text_of, too_deep
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.limits import DEEPEST_SETTINGS


def read_document(path: Path) -> dict[str, Any]:
    parse = {".toml": parse_toml, ".json": parse_json}.get(path.suffix.lower(), _parse_yaml)
    document = parse(read_file(path), str(path))
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no settings; write each as a key with its value.")
    return document


def _parse_yaml(data: bytes, origin: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """To YAML 1.1, and so to PyYAML, a number such as 5e-05 is text."""

    exponent = re.compile(r"[-+]?\d{1,3}(\.\d*)?[eE][-+]?\d{1,2}$")  # Too short to be a commit's id.
    Loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, list("-+0123456789"))
    try:
        text = text_of(data, origin)
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            if isinstance(event, yaml.AliasEvent):
                raise InputError(f"{origin} uses a YAML alias; write the value out.")
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_SETTINGS:
                raise too_deep(origin)
        return yaml.load(text, Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}; correct it.") from None


def read_lines(path: Path) -> list[str]:
    lines = (line.strip() for line in text_of(read_file(path), str(path)).splitlines())
    return list(dict.fromkeys(line for line in lines if line and not line.startswith("#")))
