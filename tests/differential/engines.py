"""The versions of reclass, and which of our diagnostic codes stand for each of their failures."""

import enum
from dataclasses import dataclass


class Feature(enum.Enum):
    """Something that fails a node under an engine that lacks it."""

    RELATIVE_CLASSES = enum.auto()
    YAML_EXTENSION = enum.auto()
    REFERENCES_IN_CLASS_NAMES = enum.auto()
    NESTED_REFERENCES = enum.auto()
    MAP_OVER_REFERENCE = enum.auto()


@dataclass(frozen=True)
class Engine:
    """One version of reclass."""

    # How `reclass.version.VERSION` starts.
    version: str
    default_python: int
    lacks: frozenset[Feature]


ENGINES = {
    "1.4.1": Engine("1.4.1", 2, frozenset(Feature)),
    "1.5.6": Engine("1.5.6", 2, frozenset({Feature.RELATIVE_CLASSES, Feature.YAML_EXTENSION})),
    "1.7.0": Engine("1.7.0", 3, frozenset()),
    "kapitan": Engine("2.", 3, frozenset()),
    "reclass-rs": Engine("0.10.", 3, frozenset()),
}

NOT_YAML = ["yaml-syntax", "conflict-marker"]

# The exceptions that reclass and PyYAML raise on purpose.
ERRORS = {
    "BadReferencesError": ["undefined-reference"],
    "ChangedConstantError": ["constant-changed"],
    "ClassNameResolveError": ["class-name-unresolved"],
    "ClassNotFound": ["class-not-found"],
    "ComposerError": ["yaml-structure"],
    "ConstructorError": ["yaml-structure"],
    "DuplicateNodeNameError": ["duplicate-name"],
    "ExpressionError": ["bad-query", "query-failed"],
    "IncompleteInterpolationError": ["bad-reference"],
    "InfiniteRecursionError": ["reference-loop"],
    "InvalidClassnameError": ["bad-section"],
    "InvQueryClassNameResolveError": ["query-failed"],
    "InvQueryClassNotFound": ["query-failed"],
    "InvQueryError": ["query-failed"],
    "MappingFormatError": ["bad-config"],
    "ParseError": ["bad-reference", "bad-query"],
    "ParserError": NOT_YAML,
    "ResolveError": ["undefined-reference"],
    "ResolveErrorList": ["undefined-reference"],
    "ScannerError": NOT_YAML,
    "TypeMergeError": ["type-clash"],
    "UndefinedVariableError": ["undefined-reference"],
}

# Python's own exceptions say little, so a crash is also named by the function of reclass it is in.
CRASHES = {
    "AttributeError in _value_expression": ["query-failed"],
    "IndexError in _merge_dict": ["empty-key"],
    "TypeError in a query's path": ["query-failed"],
    "TypeError in _assert_is_string": ["bad-section"],
    "TypeError in _create_inv": ["bad-query"],
    "TypeError in merge": ["bad-section"],
    "TypeError in set_absolute_names": ["bad-section"],
    "endless classes": ["class-loop"],
    "endless values": ["reference-loop"],
    # 1.4.1, where a reference leads through what is no mapping.
    "IndexError in _get_innermost_container": ["undefined-reference"],
    "TypeError in _get_innermost_container": ["undefined-reference"],
    "TypeError in get_value": ["undefined-reference"],
    "ValueError in _get_innermost_container": ["undefined-reference"],
    # 1.4.1, where a mapping is merged over something else, or a reference's place is merged away.
    "IndexError in set_value": ["type-clash"],
    "KeyError in set_value": ["type-clash"],
    "TypeError in _merge_dict": ["type-clash"],
    "TypeError in set_value": ["type-clash"],
    "ValueError in set_value": ["type-clash"],
    # 1.5.6, on many queries.
    "AttributeError in assembleRefs": ["query-failed"],
    "TypeError in _check_for_inv_query": ["query-failed"],
    # 1.5.6, where a whole path is a reference to something else than text.
    "TypeError in __init__": ["undefined-reference"],
    # Python 2, on text that is not ASCII in a key or beside a reference.
    "UnicodeEncodeError in _assemble": ["not-ascii"],
    "UnicodeEncodeError in _flatten_contents": ["not-ascii"],
    "UnicodeEncodeError in _merge_dict": ["not-ascii"],
    "UnicodeEncodeError in assembleRefs": ["not-ascii"],
    "UnicodeEncodeError in render": ["not-ascii"],
}


def codes_for(failure: str) -> list[str]:
    """The codes of which we must report one. An unknown failure has none, so it is a difference."""
    if failure.endswith(" after a ResolveError"):
        # The undefined reference came first, and what reclass raised may only follow from it.
        return ERRORS["ResolveError"]
    if failure.endswith(" in a query's inventory"):
        return ["query-failed"]
    return ERRORS.get(failure) or CRASHES.get(failure, [])
