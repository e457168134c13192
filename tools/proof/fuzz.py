"""Fuzz the tensor decoder, the wire scan and the laying out of payloads with libFuzzer, in turn.

    python -m tools.proof.fuzz BUILD SECONDS [libFuzzer's options]

BUILD is an address-sanitizer build. Clang recompiles the code under test with coverage, and the
rest is linked as it is. The corpora and any finding are kept in BUILD/fuzz.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.proof.build import ROOT, Build, output_of

SOURCES = ROOT / "native" / "src"
DATA = ROOT / "tests" / "data"
CLANG = ["clang++", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]


def search_options(command: list[str]) -> list[str]:
    pairs = zip(["", *command], command, strict=False)
    return [
        w for before, w in pairs if w.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
    ]


def build_fuzzer(build: Build, program: Path, covered: list[Path]) -> None:
    commands = [build.compile_command(source) for source in covered]
    swapped = {output_of(command) for command in commands}
    rest = [w for w in build.link_command() if w.endswith((".o", ".a")) and w not in swapped]
    options = ["-std=c++17", "-O1", "-gline-tables-only", "-w", *search_options(commands[0])]
    sources = map(str, [ROOT / "tests" / "native" / f"{program.name}.cc", *covered])
    build.run([*CLANG, *options, *sources, *rest, "-Wl,--gc-sections", "-o", str(program)])


def tensor_seeds() -> Iterator[bytes]:
    for index, line in enumerate((DATA / "tensors.jsonl").read_text().splitlines()):
        yield bytes([index % 4]) + bytes.fromhex(json.loads(line)["proto"])


def column_seeds() -> Iterator[bytes]:
    """The sample graph's first nodes, which are each a tag and a length of one or two bytes."""
    graph = (DATA / "cond_graph.pb").read_bytes()
    while graph[:1] == b"\n":
        start, size = (2, graph[1]) if graph[1] < 128 else (3, graph[1] - 128 + 128 * graph[2])
        yield from (bytes([path]) + graph[start : start + size] for path in range(8))
        graph = graph[start + size :]
    yield from (bytes([8 + index % 3]) + seed[1:] for index, seed in enumerate(tensor_seeds()))


def delimited(number: int, *parts: bytes) -> bytes:
    """Its length is always two bytes, so that a mutation can change it in place."""
    size = sum(map(len, parts))
    return b"".join([bytes([number << 3 | 2, size & 127 | 128, size >> 7]), *parts])


def layout_seeds() -> Iterator[bytes]:
    """Nodes with a payload in a tensor, a list of tensors, and a tensor's variant."""
    for size in 3, 513, 600:
        payload = delimited(4, b"x" * size)
        tensor = delimited(8, payload)
        nested = delimited(8, payload, delimited(15, delimited(3, payload)))
        for value in tensor, delimited(1, tensor, tensor), nested:
            yield bytes([6, size % 16]) + delimited(5, delimited(1, b"key"), delimited(2, value))


LAYOUT = ("aligned", "padding", "pieces", "parse_writable", "parse_views")
TARGETS = {
    "fuzz_tensor": (sorted(SOURCES.glob("tensors/*.cc")), tensor_seeds),
    "fuzz_column": ([SOURCES / "wire/scan.cc", *SOURCES.glob("columns/*.cc")], column_seeds),
    "fuzz_layout": ([SOURCES / f"wire/{name}.cc" for name in LAYOUT], layout_seeds),
}


def main(folder: str, seconds: str, *options: str) -> None:
    build = Build(folder)
    work = build.folder / "fuzz"
    limits = [f"-max_total_time={seconds}", "-max_len=2048", "-timeout=30", "-malloc_limit_mb=64"]
    reporting = [f"-artifact_prefix={work}/", "-print_final_stats=1", "-use_value_profile=1"]
    for name, (covered, seeds) in TARGETS.items():
        (corpus := work / f"{name}-corpus").mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds()):
            (corpus / f"seed-{index}").write_bytes(seed)
        build_fuzzer(build, work / name, covered)
        build.run([f"{work}/{name}", str(corpus), *limits, *reporting, *options])


if __name__ == "__main__":
    main(*sys.argv[1:])
