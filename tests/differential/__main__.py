"""Holds reclass-explorer to real reclass. `docs/contributing/testing.md` explains the commands."""

import argparse
import collections
import sys
import tempfile
from pathlib import Path

import recording
from compare import compare, shrink
from engines import ENGINES, Engine
from generator import generate
from model import Files, files_of, write
from renames import try_rename
from sides import Binary, Reference


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/differential", description=__doc__)
    commands = parser.add_subparsers(required=True)

    comparing = commands.add_parser("compare", help="render random models on both sides")
    comparing.set_defaults(run=run_compare)
    comparing.add_argument("binary", help="the reclass-explorer executable")
    comparing.add_argument("--models", type=int, default=200, metavar="N")
    comparing.add_argument(
        "--only", type=int, nargs="+", metavar="N", help="just the models with these numbers"
    )
    comparing.add_argument(
        "--keep", type=Path, metavar="DIR", help="save each model that differs here, shrunk"
    )

    recorder = commands.add_parser("record", help="write reclass's results into a recording")
    recorder.set_defaults(run=run_record)
    recorder.add_argument("file", type=Path, help="a file of tests/recorded")
    recorder.add_argument(
        "--models", type=int, metavar="N", help="replace the file's models by N random ones"
    )

    renaming = commands.add_parser("rename", help="have reclass render random renames")
    renaming.set_defaults(run=run_rename)
    renaming.add_argument("binary", help="the reclass-explorer executable")
    renaming.add_argument("--models", type=int, default=200, metavar="N")

    for command in (comparing, recorder, renaming):
        command.add_argument("reference", help="the conformance suite's bin/reference")
        command.add_argument("--seed", type=int, default=1, metavar="N")
        command.add_argument("--engine", choices=ENGINES, help="passed on to the binary")
        command.add_argument("--python", type=int, choices=(2, 3), help="passed on to the binary")
        command.add_argument(
            "--reference-python",
            default=sys.executable,
            metavar="PROGRAM",
            help="a Python that imports that engine [default: this one]",
        )
    return parser.parse_args()


def flags_of(args: argparse.Namespace) -> list[str]:
    flags = ["--engine", args.engine] if args.engine else []
    return flags + (["--python", str(args.python)] if args.python else [])


def save(files: Files, parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    # A new folder, so that a rerun does not mix its files with those of an earlier one.
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=parent))
    write(files, folder)
    return folder


def run_compare(args: argparse.Namespace, engine: Engine, reference: Reference) -> int:
    binary = Binary(args.binary, flags_of(args))
    numbers = args.only or range(args.models)
    outcomes: collections.Counter[str] = collections.Counter()
    failed = 0
    for number in numbers:
        model = generate(args.seed, number, engine)
        verdicts = compare(binary, reference, model)
        outcomes.update(verdict.outcome for verdict in verdicts.values())
        differing = [(node, verdict) for node, verdict in verdicts.items() if verdict.difference]
        if not differing:
            continue
        failed += 1
        node, verdict = differing[0]
        print(f"model {number}, {node}: {verdict.outcome}: {verdict.difference}", flush=True)
        if args.keep:
            small = shrink(binary, reference, model, node, verdict.outcome)
            print(f"  shrunk to {save(files_of(small), args.keep, f'{args.seed}-{number}')}")

    for outcome, count in outcomes.most_common():
        print(f"{count:7} nodes: {outcome}")
    too_few = not args.only and outcomes["rendered"] * 3 < max(outcomes.total(), 1)
    if too_few:
        print("fewer than a third of the nodes rendered, so this run says little")
    print(f"{len(numbers) - failed} passed, {failed} failed")
    return 1 if failed or too_few else 0


def run_rename(args: argparse.Namespace, engine: Engine, reference: Reference) -> int:
    binary = Binary(args.binary, flags_of(args))
    outcomes: collections.Counter[str] = collections.Counter()
    for number in range(args.models):
        files = files_of(generate(args.seed, number, engine))
        verdict = try_rename(binary, reference, files, f"{args.seed}/{number}")
        outcomes[verdict.outcome] += 1
        if verdict.difference:
            print(f"model {number}: {verdict.difference}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return 1 if outcomes["differing"] or outcomes["alike"] * 4 < args.models else 0


def run_record(args: argparse.Namespace, engine: Engine, reference: Reference) -> int:
    if args.models:
        models = {
            f"seed {args.seed}, model {number}": files_of(
                generate(args.seed, number, engine, finite=True)
            )
            for number in range(args.models)
        }
    else:
        models = recording.read_models(args.file)
    sections = []
    for title, files in models.items():
        try:
            sections.append(recording.record(reference, title, files))
        except recording.UnrecordableError as error:
            # A random model may be left out, but one that was written by hand must not be lost.
            if not args.models:
                sys.exit(f"{title}: {error}")
            print(f"{title} is left out: {error}")
    text = recording.header(reference, flags_of(args)) + "".join(sections)
    args.file.write_text(text, encoding="utf-8")
    print(f"{len(sections)} models recorded in {args.file}")
    return 0


def main() -> int:
    args = parse_arguments()
    name = args.engine or "1.7.0"
    engine = ENGINES[name]
    python = args.python or engine.default_python
    reference = Reference(args.reference_python, args.reference)
    if not reference.version.startswith(engine.version) or reference.python != python:
        sys.exit(
            f"{args.reference_python} has reclass {reference.version} under Python "
            f"{reference.python}, but the flags ask for {name} under Python {python}"
        )
    return args.run(args, engine, reference)


if __name__ == "__main__":
    sys.exit(main())
