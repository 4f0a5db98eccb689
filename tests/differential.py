#!/usr/bin/python3
"""Render random models with reclass-explorer and with reclass, and compare the nodes."""
import argparse
import collections
import contextlib
import importlib.machinery
import io
import json
import random
import signal
import subprocess
import sys
import tempfile
import types
from pathlib import Path

import yaml

FIELDS = ("applications", "classes", "environment", "exports", "parameters")
REFERENCE_SECONDS, BINARY_SECONDS = 2, 20


class Raw(str):
    """A scalar written without quotes, so that each side has to work out its type."""


class Dumper(yaml.SafeDumper):
    def represent_raw(self, text):
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), text)


Dumper.add_representer(Raw, Dumper.represent_raw)

SCALARS = ["a", "b", "x y", "", "é", "it's", '"', "1", "yes", "a\nb", 0, 1, -7, 1.0, True, None]
SPELLINGS = """0644 089 0o17 0x1F 0b101 1_000 +1 -0 1:30 1:30.5 1.10 .5 1. -0.0 1e3 1.0e+16 1.5e-7
    .inf -.inf .nan 12345678901234567890 yes No ON off y TRUE ~ Null 2020-01-02 2020-1-2
    2020-01-02T03:04:05Z 2020-01-02T03:04:05.5+01:00 10.0.0.1""".split()
ODD_KEYS = [0, 1, 1.5, True, None, "1", "a:b", "a b", Raw("0644"), Raw("no")]
# A key nearly always holds one kind of value, or most merges would be type errors.
KINDS = dict(a="scalar", b="scalar", l="list", c="scalar", m="map", k="list", n="map", d="scalar")
KEYS, INNER_KEYS = list(KINDS), "ablm"
# What class "base" defines. A key mostly refers to those before it, which keeps cycles rare.
PATHS = {
    "scalar": ["a", "b", "c", "l:0", "m:a", "m:b", "m:m:a", "m:l:0", "n:a", "${p}", "m:${p}"],
    "list": ["l", "k", "m:l"],
    "map": ["m", "n", "m:m"],
}
ODD_PATHS = ["gone", "m:gone", "a:b", "l:9", "l:-1", "l:a", " a", "a ", "\ta", "m:1", "a\\:b",
             "${a}", "m:${b}", "_reclass_:name:short", "_reclass_:environment"]
TEMPLATES = ["x%s", "%s y", " %s", "%s ", "\t%s", "a\tb%s", "\\%s", "\\\\%s", "$%s}", "%s${p}"]
CLASSES = ["a", "b", "s/a", "s/t/a", "s/t/init", "s/b", "s/init", "c"]
NODES = ["n1", "n2.example", "web/n3", "web/eu/n4", "_old/n5"]
SWITCHES = """allow_scalar_over_dict allow_scalar_over_list allow_list_over_scalar
    allow_dict_over_scalar allow_none_override strict_constant_parameters ignore_class_notfound
    ignore_overwritten_missing_references group_errors automatic_parameters compose_node_name
    class_mappings_match_path""".split()
MAPPINGS = ["* base", "n? a b", "*.example s.a", "n[!1]* c", "web/* b", "web.* s", "/^web/ s.t",
            "/n[13]$/ a", r"/\.(ex)(a)/ s.\\2", r"/^we(b)/ \\1", "n5 gone"]


class Generator(random.Random):
    """Makes a model: a mapping from file name to the file's data."""

    def chance(self, probability):
        return self.random() < probability

    def some(self, items, most):
        return self.sample(items, self.randint(0, min(most, len(items))))

    def scalar(self):
        return Raw(self.choice(SPELLINGS)) if self.chance(0.4) else self.choice(SCALARS)

    def reference(self, kind, owner):
        if self.chance(0.04):
            return "${%s}" % self.choice(ODD_PATHS + PATHS[kind])
        earlier = KEYS[: KEYS.index(owner)]
        paths = [path for path in PATHS[kind] if path.replace("${p}", "a")[0] in earlier]
        return "${%s}" % self.choice(paths) if paths else None

    def value(self, kind, owner, depth):
        """A value of about this kind, somewhere below the top-level key `owner`."""
        if self.chance(0.025):
            kind = self.choice(list(PATHS))
        if self.chance(0.01):
            return self.choice([None, "${gone}"])
        if self.chance(0.35):
            embed = kind == "scalar" and self.chance(0.5)
            text = self.reference(self.choice(list(KINDS.values())) if embed else kind, owner)
            if text:
                return self.choice(TEMPLATES) % text if embed else text
        if kind == "scalar":
            return self.scalar()
        if depth > 2:
            return [] if kind == "list" else {}
        if kind == "list":
            kinds = self.some(["scalar"] * 4 + ["list", "map"], 3)
            return [self.value(item, owner, depth + 1) for item in kinds]
        return self.mapping(self.some(INNER_KEYS, 3), owner, depth + 1)

    def mapping(self, keys, owner=None, depth=0):
        # One file with both `key` and `~key` makes queries depend on directory order: a known difference.
        keys = list(dict.fromkeys(keys))
        prefixes = self.choices(["", "~", "="], [90, 7, 3], k=len(keys))
        result = {prefix + key: self.value(KINDS[key], owner or key, depth)
                  for prefix, key in zip(prefixes, keys)}
        if self.chance(0.1):
            result[self.choice(ODD_KEYS)] = self.scalar()
        return result

    def query(self):
        def test():
            left = "exports:" + self.choice(["a", "a", "b", "m:a", "gone"])
            right = self.choice(["a", "b", "1", "1.0", "-7", "True", "self:a", "self:p"])
            operator = self.choice([" == ", " != "])
            return operator.join([left, right] if self.chance(0.8) else [right, left])

        condition = self.choice(["if ", "if ", "IF "]) + test()
        while self.chance(0.3):
            condition += self.choice([" and ", " or ", " AND "]) + test()
        wanted = "exports:" + self.choice(["a", "b", "l", "m", "m:a", "gone"])
        words = self.some(["+AllEnvs", "+IgnoreErrors"], 2)
        words += self.choice([[wanted], [wanted, condition], [condition]])
        return self.choice(["$[ %s ]", "$[%s]"]) % " ".join(words)

    def class_name(self, path, includer):
        name = path.removesuffix("/init").replace("/", ".")
        if self.chance(0.02):
            return self.choice(["gone", "s.gone", ".gone", "${gone}"])
        # A class sees few parameters in the names it includes, so these mostly fail there.
        if name.endswith("a") and self.chance(0.03 if includer else 0.25):
            return name[:-1] + "${p}"
        if includer and self.chance(0.4):
            parents = includer.removesuffix("/init").split("/")[:-1]
            dots = "."
            while parents and not name.startswith(".".join(parents) + "."):
                parents, dots = parents[:-1], dots + "."
            return dots + ".".join(name.split(".")[len(parents) :])
        return name

    def entity(self, classes, includer, queries):
        data = {
            "classes": [self.class_name(path, includer) for path in self.some(classes, 3)],
            "applications": self.some(["x", "y", "z", "~x", "~y"], 3),
            "parameters": self.mapping(self.some(KEYS, 3)),
        }
        if self.chance(0.6 if queries else 0.1):
            data["exports"] = self.mapping(self.some(INNER_KEYS, 3), "d")
            if self.chance(0.5):
                data["exports"] = {key: item for key, item in data["exports"].items() if key not in ("~a", "=a")}
                data["exports"]["a"] = self.choice(["a", "b", 1, "${a}", "${p}"])
        if self.chance(0.05 if includer else 0.25):
            data["environment"] = self.choice(["base", "prod"])
        # Queries have keys of their own that no string embeds: the order of
        # a query's mapping depends on the order of the directory.
        if queries and self.chance(0.1 if includer else 0.6):
            data["parameters"][self.choice(["q", "r", "r", "~q"])] = self.query()
            if self.chance(0.2):
                data["parameters"]["s"] = self.choice(["${q}", "${r}", "${r:n1}"])
        return {key: value for key, value in data.items() if value or self.chance(0.2)}

    def settings(self):
        config = {name: self.chance(0.6) for name in SWITCHES if self.chance(0.3)}
        if self.chance(0.15):
            config["ignore_class_notfound_regexp"] = self.choice(["s\\.", ["one"], ["x", "g.*e$"]])
        if self.chance(0.1):
            config["scalar_parameters"] = self.choice(["m", "n", "gone"])
        if self.chance(0.25):
            config["class_mappings"] = ["* base"] * self.chance(0.8) + self.some(MAPPINGS, 3)
        return config

    def base(self):
        def leaves():
            return {"a": self.scalar(), "b": self.scalar(), "l": [self.scalar()]}

        nested = {**leaves(), "m": leaves()}
        return {"parameters": dict(leaves(), p="a", c=self.scalar(), m=nested, k=[], n=leaves())}

    def tree_model(self):
        queries = self.chance(0.3)
        classes = [path for path in CLASSES if path == "a" or self.chance(0.7)]
        model = {"reclass-config.yml": self.settings(), "classes/base.yml": self.base()}
        # Including only earlier classes gives diamonds but no loops.
        for index, path in enumerate(classes):
            model[f"classes/{path}.yml"] = self.entity(classes[:index], path, queries)
        for path in self.sample(NODES, self.randint(2, 4)):
            node = model[f"nodes/{path}.yml"] = self.entity(classes, None, queries)
            if self.chance(0.97):
                node["classes"] = ["base"] + node.get("classes", [])
        return model

    def string_model(self):
        # Loose openers rarely pair up, so they are scarcer, and whole references are tokens too.
        tokens = ["${", "$[", "${m:", "${a"] + 3 * [*"}]\\\\$ \t\n:abm", "${a}", "${b}", "${m:a}"]
        known = {"a": "b", "b": 1, "m": {"a": "a", "b": None}, "a}": 2, "a ": 3, "a\\": 4}
        model = {"classes/base.yml": {"parameters": known}}
        for index in range(25):
            text = "".join(self.choices(tokens, k=self.randint(1, 8)))
            model[f"nodes/n{index}.yml"] = {"classes": ["base"], "parameters": {"s": text}}
        return model


def write(model, folder):
    for name in ("nodes", "classes"):
        (folder / name).mkdir(parents=True)
    for name, data in model.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(yaml.dump(data, Dumper=Dumper, sort_keys=False))


def load_reference(path):
    sys.dont_write_bytecode = True
    module = types.ModuleType("reference")
    importlib.machinery.SourceFileLoader("reference", path).exec_module(module)
    return module


def run_reference(reference, folder, nodes=()):
    def expire(*_):
        # The reference records this as one node's failure and goes on; the next may hang too.
        signal.alarm(REFERENCE_SECONDS)
        raise TimeoutError("reclass did not finish")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(REFERENCE_SECONDS)
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return reference.render_all(str(folder), nodes)
    finally:
        signal.alarm(0)


def run_binary(binary, folder):
    command = [binary, "-b", str(folder), "inventory", "-o", "json"]
    done = subprocess.run(command, capture_output=True, timeout=BINARY_SECONDS)
    if done.returncode not in (0, 1) or not done.stdout:
        raise ValueError(f"exit {done.returncode}: {done.stderr.decode(errors='replace')}")
    output = json.loads(done.stdout)
    return output["nodes"], output["errors"]


def first_difference(want, got, path):
    if isinstance(want, list) and isinstance(got, list):
        want, got = dict(enumerate(want)), dict(enumerate(got))
    elif not (isinstance(want, dict) and isinstance(got, dict)):
        # Compared as text, since 1 == 1.0 == True in Python.
        want, got = ("absent" if value is ... else json.dumps(value) for value in (want, got))
        return None if want == got else f"{path}: reference {want}, binary {got}"
    found = (first_difference(want.get(key, ...), got.get(key, ...), f"{path}/{key}")
             for key in sorted(want.keys() | got.keys()))
    return next(filter(None, found), None)


def judge(want, got, errors):
    """One node's outcome, and a description if the two sides differ."""
    if want is None or (got is None) == (errors is None):
        return "listing", "not listed exactly once by each side"
    if "error" in want:
        if got is None:
            return "failed", None
        return "reference", f"only the reference failed: {want['error']}: {want['message']}"
    if "object at 0x" in json.dumps(want):
        return "skipped", None
    if got is None:
        return "binary", f"only the binary failed: {json.dumps(errors)}"
    text = first_difference(want, {field: got[field] for field in FIELDS if field in got}, "")
    return ("value" if text else "rendered"), text


def compare(binary, reference, model):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(model, folder)
        try:
            nodes, errors = run_binary(binary, folder)
        except (ValueError, KeyError, subprocess.TimeoutExpired) as error:
            return {"*": ("crash", f"the binary gave no usable output: {error!r}")}
        wanted = run_reference(reference, folder)
        for node in nodes:
            # On a busy machine the model's time can run out during an innocent node.
            if wanted.get(node, {}).get("error") == "TimeoutError":
                wanted.update(run_reference(reference, folder, [node]))
    return {node: judge(wanted.get(node), nodes.get(node), errors.get(node))
            for node in sorted({*wanted, *nodes, *errors})}


def shrink(data, still_differs):
    """Delete what can go from `data`, outer parts first; `still_differs` tests a replacement."""
    if isinstance(data, (dict, list)):
        # Backwards, so that a deletion moves no index that is still to come.
        for key in reversed(list(data) if isinstance(data, dict) else range(len(data))):
            smaller = data.copy()
            del smaller[key]
            if still_differs(smaller):
                data = smaller
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            def with_part(part):
                whole = data.copy()
                whole[key] = part
                return whole

            data = with_part(shrink(data[key], lambda part: still_differs(with_part(part))))
    return data


def keep(binary, reference, model, node, outcome, folder):
    def still_differs(candidate):
        return compare(binary, reference, candidate).get(node, [None])[0] == outcome

    # One deletion can free another, so repeat until nothing more goes.
    while (smaller := shrink(model, still_differs)) != model:
        model = smaller
    # A rerun must not mix its files with those of an earlier one.
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=folder.name + "-", dir=folder.parent))
    write(model, folder)
    print(f"  shrunk to {folder}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the reclass-explorer executable")
    parser.add_argument("reference", help="a Python script that defines render_all(model, nodes)")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--models", type=int, default=200, metavar="N")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save shrunk failing models here")
    args = parser.parse_args()
    reference = load_reference(args.reference)
    counts, failed = collections.Counter(), 0
    for number in range(args.models):
        # Seeded singly, so that a model does not depend on those before it.
        generator = Generator(f"{args.seed}/{number}")
        model = generator.string_model() if number % 5 == 4 else generator.tree_model()
        results = compare(args.binary, reference, model)
        counts.update(outcome for outcome, _ in results.values())
        failed += any(text for _, text in results.values())
        for node, (outcome, text) in results.items():
            if text:
                print(f"seed {args.seed} model {number} node {node}: {text}", flush=True)
                if args.keep:
                    folder = args.keep / f"{args.seed}-{number}-{node.replace('*', 'all')}"
                    keep(args.binary, reference, model, node, outcome, folder)
    too_few = counts["rendered"] * 3 < max(sum(counts.values()), 1)
    if too_few:
        print("fewer than a third of the nodes rendered, so this run says little")
    print("nodes: {0[rendered]} rendered, {0[failed]} failed on both sides, "
          "{0[skipped]} skipped".format(counts))
    print(f"{args.models - failed} passed, {failed} failed")
    return 1 if failed or too_few else 0


if __name__ == "__main__":
    sys.exit(main())
