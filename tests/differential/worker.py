"""Renders many models with real reclass in one process: a folder in, a line of JSON out.

The engine's own Python runs this file. That may be Python 2, so the types are in comments.
"""

import json
import os
import signal
import sys
import traceback

# Processor time, so that a busy machine does not make a node seem endless.
SECONDS_PER_NODE = 2
# Stands over the values of keys that JSON spells alike.
TWINS = "(twins)"


class Endless(BaseException):
    """Stops a node that does not finish. It is no `Exception`, so reclass does not catch it."""


def stop(_signal, _frame):
    # type: (int, object) -> None
    raise Endless


def has_put_off_errors(trace):
    # type: (object) -> bool
    """With `group_errors`, reclass takes null for an undefined reference and goes on."""
    while trace:
        owner = trace.tb_frame.f_locals.get("self")
        for name in ("resolve_errors", "_resolve_errors"):
            errors = getattr(owner, name, None)
            if hasattr(errors, "have_errors") and errors.have_errors():
                return True
        trace = trace.tb_next
    return False


def message_of(error):
    # type: (BaseException) -> str
    try:
        return repr(getattr(error, "message", None) or error)
    except Exception:
        # Some messages crash while they are worded, such as 1.4.1's for an invalid class name.
        return "no message"


def describe(error):
    # type: (BaseException) -> dict
    """Names the exception that is being handled, in the words of `engines.py`."""
    name = type(error).__name__
    frames = traceback.extract_tb(sys.exc_info()[2])
    functions = [frame[2] for frame in frames if "/reclass/" in frame[0]]
    is_crash = type(error).__module__ in ("builtins", "exceptions")
    if "_get_inventory" in functions and not name.startswith("InvQuery"):
        name += " in a query's inventory"
    elif isinstance(error, Endless) or (is_crash and "maximum recursion depth" in repr(error)):
        name = "endless classes" if functions.count("_recurse_entity") > 50 else "endless values"
    elif is_crash and "Circular reference" in repr(error):
        # 1.4.1 renders a value that contains itself, which nothing can then write out.
        name = "endless values"
    elif is_crash and functions[-2:] == ["set_value", "_get_innermost_container"]:
        # Reading and writing share that helper, but fail for different reasons.
        name += " in set_value"
    elif is_crash and "get_value" in functions and "invitem" in repr(frames[-4:]):
        name += " in a query's path"
    elif is_crash and functions:
        name += " in " + functions[-1]
    if not name.startswith("Resolve") and has_put_off_errors(sys.exc_info()[2]):
        name += " after a ResolveError"
    return {"error": name, "message": message_of(error)}


def list_nodes_by_name(engine):
    # type: (object) -> None
    """Kapitan answers a query in the order of the directory, which differs from disk to disk."""
    names = sorted(engine._storage.enumerate_nodes())
    engine._storage.enumerate_nodes = lambda: names


def keeping_twins(pairs):
    # type: (list) -> dict
    """JSON spells the keys `1` and `'1'` alike. Both values are kept, in a fixed order."""
    values = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return {
        key: found[0] if len(found) == 1 else {TWINS: sorted(map(spelled, found))}
        for key, found in values.items()
    }


def spelled(value):
    # type: (object) -> str
    return json.dumps(value, sort_keys=True)


def render(reference, folder, config, node):
    # type: (dict, str, dict, str) -> dict
    try:
        signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_NODE)
        try:
            engine = reference["engine_of"](folder, config)
            list_nodes_by_name(engine)
            info = engine.nodeinfo(node)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        fields = {field: info.get(field, {}) for field in reference["FIELDS"]}
        return json.loads(json.dumps(fields, default=str), object_pairs_hook=keeping_twins)
    except (Exception, Endless) as error:
        return describe(error)


def forget_parser():
    # type: () -> None
    """reclass keeps one parser for a process, which can hold on to an earlier model's syntax."""
    value = getattr(sys.modules.get("reclass.values.value"), "Value", None)
    if hasattr(value, "_parser"):
        value._parser = type(value._parser)()


def render_all(reference, folder):
    # type: (dict, str) -> dict
    forget_parser()
    try:
        config = reference["settings_of"](folder)
        nodes = list(reference["storage_of"](folder, config).enumerate_nodes())
    except Exception as error:
        return {"*": describe(error)}
    return {node: render(reference, folder, config, node) for node in nodes}


def main():
    # type: () -> None
    signal.signal(signal.SIGPROF, stop)
    # Not `runpy`, after which Python 2 clears the script's globals.
    reference = {"__name__": "reference"}
    with open(sys.argv[1]) as script:
        exec(script.read(), reference)

    def answer(value):
        # type: (object) -> None
        sys.__stdout__.write(json.dumps(value) + "\n")
        sys.__stdout__.flush()

    answer([reference["VERSION"], sys.version_info[0]])
    # reclass prints its warnings, which are not compared.
    with open(os.devnull, "w") as nowhere:
        sys.stdout = sys.stderr = nowhere
        try:
            for line in iter(sys.stdin.readline, ""):
                answer(render_all(reference, line.rstrip("\n")))
        finally:
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


if __name__ == "__main__":
    main()
