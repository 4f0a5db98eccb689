"""Makes random models, most of whose nodes render."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

from engines import Engine, Feature
from model import Data, Raw

Item = TypeVar("Item")

SCALARS = ["a", "b", "x y", "", "é", "it's", '"', "1", "yes", "a\nb", 0, 1, -7, 1.0, True, None]
# Python 2 prints these with 12 digits, and Kapitan gives `?{...}` a meaning of its own.
SCALARS += [0.1234567890123456, 123456789012.5, 1e15, 1e-5, "?{plain:a/b}"]
SPELLINGS = """0644 089 0o17 0x1F 0b101 1_000 +1 -0 1:30 1:30.5 1.10 .5 1. -0.0 1e3 1.0e+16 1.5e-7
    .inf -.inf .nan 12345678901234567890 yes No ON off y TRUE ~ Null 2020-01-02 2020-1-2
    2020-01-02T03:04:05Z 2020-01-02T03:04:05.5+01:00 10.0.0.1""".split()
NOT_FINITE = [".inf", "-.inf", ".nan"]
ODD_KEYS = [0, 1, 1.5, True, None, "1", "a:b", "a b", "é", Raw("0644"), Raw("no")]
# Enough keys to make a dictionary of Python 2 grow, which changes their order.
WIDE_KEYS = "host port user name enabled address mtu proto eth0 eth1 x y z".split()
# A key nearly always holds one kind of value, or most merges would be type errors.
KINDS = dict(zip("ablcmknd", "scalar scalar list scalar map list map scalar".split(), strict=True))
KEYS, INNER_KEYS = list(KINDS), "ablm"
# What class "base" defines. A key mostly refers to those before it, which keeps cycles rare.
PATHS = {
    "scalar": ["a", "b", "c", "l:0", "m:a", "m:b", "m:m:a", "m:l:0", "n:a", "${p}", "m:${p}"],
    "list": ["l", "k", "m:l"],
    "map": ["m", "n", "m:m"],
}
ODD_PATHS = [
    "gone",
    "m:gone",
    "a:b",
    "l:9",
    "l:-1",
    "l:a",
    " a",
    "a ",
    "\ta",
    "m:1",
    "a\\:b",
    "${a}",
    "m:${b}",
    "_reclass_:name:short",
    "_reclass_:environment",
    "_reclass_:name:full",
    "_reclass_:name:path",
    "_reclass_:name:parts",
]
TEMPLATES = ["x%s", "%s y", " %s", "%s ", "\t%s", "a\tb%s", "\\%s", "\\\\%s", "$%s}", "%s${p}"]
RARE_TEMPLATES = ["é%s", "?{plain:%s}"]
CLASSES = ["a", "b", "s/a", "s/t/a", "s/t/init", "s/b", "s/init", "c"]
NODES = ["n1", "n2.example", "web/n3", "web/eu/n4", "_old/n5"]
SWITCHES = """allow_scalar_over_dict allow_scalar_over_list allow_list_over_scalar
    allow_dict_over_scalar allow_none_override strict_constant_parameters ignore_class_notfound
    ignore_overwritten_missing_references group_errors automatic_parameters compose_node_name
    class_mappings_match_path""".split()
MAPPINGS = [
    "* base",
    "n? a b",
    "*.example s.a",
    "n[!1]* c",
    "web/* b",
    "web.* s",
    "/^web/ s.t",
    "/n[13]$/ a",
    r"/\.(ex)(a)/ s.\\2",
    r"/^we(b)/ \\1",
    "n5 gone",
]

FAULTS = [
    {"classes": ["base", "a"]},
    {"classes": ["a b"]},
    {"classes": [1]},
    {"parameters": ["a"]},
    {"parameters": {"": 1}},
    {"parameters": {"a": "${b"}},
    {"parameters": {"q": "$[ if ]"}},
    {"parameters": {"q": "$[ exports:a if ]"}},
]


def drop_references_from_lists(exports: dict[Any, object]) -> None:
    """Avoids a known difference: `+IgnoreErrors` drops a list item before an unresolved one."""
    for value in exports.values():
        if isinstance(value, list):
            value[:] = [item for item in value if "${" not in repr(item)]
        elif isinstance(value, dict):
            drop_references_from_lists(value)


class Generator(random.Random):
    """Makes one model. The same seed and engine give the same model."""

    def __init__(self, seed: str, engine: Engine, finite: bool) -> None:
        super().__init__(seed)
        self.spellings = [text for text in SPELLINGS if not (finite and text in NOT_FINITE)]
        # What the engine lacks is in few models, or hardly a node would render.
        self.features = {
            feature for feature in Feature if feature not in engine.lacks or self.chance(0.1)
        }

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def some(self, items: Sequence[Item], most: int) -> list[Item]:
        return self.sample(items, self.randint(0, min(most, len(items))))

    def scalar(self) -> object:
        return Raw(self.choice(self.spellings)) if self.chance(0.4) else self.choice(SCALARS)

    def reference(self, kind: str, owner: str) -> str | None:
        if self.chance(0.04):
            return "${" + self.choice([*ODD_PATHS, *PATHS[kind], owner, owner]) + "}"
        earlier = KEYS[: KEYS.index(owner)]
        paths = [path for path in PATHS[kind] if path.replace("${p}", "a")[0] in earlier]
        if Feature.NESTED_REFERENCES not in self.features:
            paths = [path for path in paths if "$" not in path]
        return "${" + self.choice(paths) + "}" if paths else None

    def value(self, kind: str, owner: str, depth: int) -> object:
        """A value of about this kind, somewhere below the top-level key `owner`."""
        if self.chance(0.025):
            kind = self.choice(list(PATHS))
        if self.chance(0.01):
            return self.choice([None, "${gone}"])
        if self.chance(0.35 if kind != "map" or Feature.MAP_OVER_REFERENCE in self.features else 0):
            embed = kind == "scalar" and self.chance(0.5)
            text = self.reference(self.choice(list(KINDS.values())) if embed else kind, owner)
            if text:
                templates = RARE_TEMPLATES if self.chance(0.05) else TEMPLATES
                return self.choice(templates) % text if embed else text
        if kind == "scalar":
            return self.scalar()
        if depth > 2:
            return [] if kind == "list" else {}
        if kind == "list":
            kinds = self.some(["scalar"] * 4 + ["list", "map"], 3)
            return [self.value(item, owner, depth + 1) for item in kinds]
        return self.mapping(self.some(INNER_KEYS, 3), owner, depth + 1)

    def mapping(
        self, keys: list[str], owner: str | None = None, depth: int = 0
    ) -> dict[Any, object]:
        # No file has both `key` and `~key`, which makes queries depend on the directory's order.
        keys = list(dict.fromkeys(keys))
        prefixes = self.choices(["", "~", "="], [90, 7, 3], k=len(keys))
        result = {
            prefix + key: self.value(KINDS[key], owner or key, depth)
            for prefix, key in zip(prefixes, keys, strict=True)
        }
        if self.chance(0.1):
            result[self.choice(ODD_KEYS)] = self.scalar()
        if depth and self.chance(0.1):
            result.update(dict.fromkeys(self.some(WIDE_KEYS, 12), 1))
        return result

    def query(self) -> str:
        def test() -> str:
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

    def class_name(self, path: str, includer: str | None) -> str:
        name = path.removesuffix("/init").replace("/", ".")
        if self.chance(0.02):
            return self.choice(["gone", "s.gone", ".gone", "${gone}"])
        # A class sees few parameters in the names it includes, so these mostly fail there.
        by_reference = Feature.REFERENCES_IN_CLASS_NAMES in self.features and name.endswith("a")
        if by_reference and self.chance(0.03 if includer else 0.25):
            return name[:-1] + "${p}"
        if includer and Feature.RELATIVE_CLASSES in self.features and self.chance(0.4):
            parents = includer.removesuffix("/init").split("/")[:-1]
            dots = "."
            while parents and not name.startswith(".".join(parents) + "."):
                parents, dots = parents[:-1], dots + "."
            return dots + ".".join(name.split(".")[len(parents) :])
        return name

    def entity(self, classes: list[str], includer: str | None, queries: bool) -> Data:
        data: Data = {
            "classes": [self.class_name(path, includer) for path in self.some(classes, 3)],
            "applications": self.some(["x", "y", "z", "~x", "~y"], 3),
            "parameters": self.mapping(self.some(KEYS, 3)),
        }
        # Engines differ in whether a class name sees a value that is set twice.
        if self.chance(0.02):
            data["parameters"]["p"] = self.choice(["a", "b"])
        if self.chance(0.6 if queries else 0.1):
            data["exports"] = self.mapping(self.some(INNER_KEYS, 3), "d")
            if self.chance(0.5):
                data["exports"] = {
                    key: item for key, item in data["exports"].items() if key not in ("~a", "=a")
                }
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

    def settings(self) -> Data:
        config: Data = {name: self.chance(0.6) for name in SWITCHES if self.chance(0.3)}
        if self.chance(0.15):
            config["ignore_class_notfound_regexp"] = self.choice(["s\\.", ["one"], ["x", "g.*e$"]])
        if self.chance(0.1):
            config["scalar_parameters"] = self.choice(["m", "n", "gone"])
        if self.chance(0.25):
            config["class_mappings"] = ["* base"] * self.chance(0.8) + self.some(MAPPINGS, 3)
        return config

    def base(self) -> Data:
        def leaves() -> Data:
            return {"a": self.scalar(), "b": self.scalar(), "l": [self.scalar()]}

        nested = {**leaves(), "m": leaves()}
        return {"parameters": dict(leaves(), p="a", c=self.scalar(), m=nested, k=[], n=leaves())}

    def extension(self) -> str:
        return "yaml" if Feature.YAML_EXTENSION in self.features and self.chance(0.1) else "yml"

    def spoil(self, model: Data) -> None:
        """Gives one file a fault that merging and references never lead to."""
        path = self.choice([path for path in model if path != "reclass-config.yml"])
        model[path].update(self.choice(FAULTS))

    def tree_model(self) -> Data:
        queries = self.chance(0.3)
        classes = [path for path in CLASSES if path == "a" or self.chance(0.7)]
        model = {"reclass-config.yml": self.settings(), "classes/base.yml": self.base()}
        # Including only earlier classes gives diamonds but no loops.
        for index, path in enumerate(classes):
            model[f"classes/{path}.{self.extension()}"] = self.entity(
                classes[:index], path, queries
            )
        for path in self.sample(NODES, self.randint(2, 4)):
            node = model[f"nodes/{path}.{self.extension()}"] = self.entity(classes, None, queries)
            if self.chance(0.97):
                node["classes"] = ["base"] + node.get("classes", [])
        if self.chance(0.03):
            self.spoil(model)
        if "+IgnoreErrors" in repr(model):
            for data in model.values():
                drop_references_from_lists(data.get("exports", {}))
        return model

    def string_model(self) -> Data:
        """Nodes that each hold one string of random syntax."""
        # Loose openers rarely pair up, so they are scarcer, and whole references are tokens too.
        tokens = ["${", "$[", "${m:", "${a"] + 3 * [*"}]\\\\$ \t\n:abm", "${a}", "${b}", "${m:a}"]
        known = {"a": "b", "b": 1, "m": {"a": "a", "b": None}, "a}": 2, "a ": 3, "a\\": 4}
        model = {"classes/base.yml": {"parameters": known}}
        for index in range(25):
            text = "".join(self.choices(tokens, k=self.randint(1, 8)))
            model[f"nodes/n{index}.yml"] = {"classes": ["base"], "parameters": {"s": text}}
        return model

    def merge_model(self) -> Data:
        """Mappings that are merged through references, where the order of resolving shows."""
        # The names decide Python 2's order. A mapping refers only to those before it.
        names = self.sample(WIDE_KEYS, 4)

        def leaf(key: str) -> object:
            return self.choice(
                [[self.randrange(9)], "${l}", ["${a}"]] if key == "l" else [1, 2, "${a}"]
            )

        def mapping(earlier: list[str], nests: bool) -> object:
            if earlier and self.chance(0.35):
                return "${" + self.choice(earlier) + self.choice(["", "", ":m"]) + "}"
            result = {}
            for key in self.some("alm" if nests else "al", 3):
                prefix = self.choices(["", "~", "="], [80, 18, 2])[0]
                result[prefix + key] = mapping(earlier, False) if key == "m" else leaf(key)
            return result

        def parameters() -> Data:
            return {name: mapping(names[: names.index(name)], True) for name in self.some(names, 4)}

        base = {"a": 0, "l": [0], **{name: {"m": {}} for name in self.sample(names, 4)}}
        model = {"classes/base.yml": {"parameters": base}}
        model.update({f"classes/{name}.yml": {"parameters": parameters()} for name in "abc"})
        for index in range(6):
            classes = ["base", *self.some("abc", 3)]
            model[f"nodes/n{index}.yml"] = {"classes": classes, "parameters": parameters()}
        return model


def generate(seed: int, number: int, engine: Engine, finite: bool = False) -> Data:
    """With `finite`, the model holds only the numbers that strict JSON has."""
    # Each model is seeded singly, so that it does not depend on those before it.
    generator = Generator(f"{seed}/{number}", engine, finite)
    if number % 10 == 7:
        return generator.merge_model()
    return generator.string_model() if number % 5 == 4 else generator.tree_model()
