"""Fuzz the tensor decoder with libFuzzer.

    python -m tools.proof.fuzz BUILD SECONDS [libFuzzer's options]

BUILD is an address-sanitizer build. Clang recompiles the decoder with coverage, and the rest is
linked as it is. The corpus and any finding are kept in BUILD/fuzz.
"""

import json
import sys
from pathlib import Path

from tools.proof.build import ROOT, Build, output_of

SOURCES = ROOT / "native" / "src"
TARGET = ROOT / "tests" / "native" / "fuzz_tensor.cc"
CLANG = ["clang++", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]


def search_options(command: list[str]) -> list[str]:
    pairs = zip(["", *command], command, strict=False)
    return [
        w for before, w in pairs if w.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
    ]


def build_fuzzer(build: Build, program: Path) -> None:
    decoder = sorted(SOURCES.glob("tensors/*.cc"))
    commands = [build.compile_command(source) for source in decoder]
    swapped = {output_of(command) for command in commands}
    rest = [w for w in build.link_command() if w.endswith((".o", ".a")) and w not in swapped]
    options = ["-std=c++17", "-O1", "-gline-tables-only", "-w", *search_options(commands[0])]
    sources = [str(source) for source in (TARGET, *decoder)]
    build.run([*CLANG, *options, *sources, *rest, "-Wl,--gc-sections", "-o", str(program)])


def write_seeds(corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    with (ROOT / "tests" / "data" / "tensors.jsonl").open() as cases:
        for index, line in enumerate(cases):
            flags = bytes([index % 4])
            (corpus / f"case-{index}").write_bytes(flags + bytes.fromhex(json.loads(line)["proto"]))


def main(folder: str, seconds: str, *options: str) -> None:
    build = Build(folder)
    work = build.folder / "fuzz"
    write_seeds(work / "corpus")
    build_fuzzer(build, work / "fuzz_tensor")
    limits = [f"-max_total_time={seconds}", "-max_len=2048", "-timeout=30", "-malloc_limit_mb=64"]
    reporting = [f"-artifact_prefix={work}/", "-print_final_stats=1", "-use_value_profile=1"]
    build.run([f"{work}/fuzz_tensor", f"{work}/corpus", *limits, *reporting, *options])


if __name__ == "__main__":
    main(*sys.argv[1:])
