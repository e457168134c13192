"""Real protobuf-java, on classes generated from our schema and compiled once into the cache."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support import PLAIN, ROOT, needs, oracle

JAR = Path("/usr/share/java/protobuf.jar")
UTILITIES = [JAR.with_stem(name) for name in ("protobuf-util", "gson", "guava")]
# Debian's own, because generated code must match the runtime's version.
PROTOC = Path("/usr/bin/protoc")
DRIVER = ROOT / "tests" / "java" / "Driver.java"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

needs_java = needs(
    JAR.exists() and PROTOC.exists() and all(map(Path.exists, UTILITIES)) and shutil.which("javac"),
    "a JDK, libprotobuf-java, Gson, Guava and protobuf-compiler",
)


def run(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=PLAIN, **options
    )
    assert done.returncode == 0, f"{command[0]}: {done.returncode}\n{done.stderr[-4000:]}"
    return done.stdout


def compiled(inputs, write_sources, path=JAR):
    """The folder of the classes whose sources `write_sources(folder)` makes from `inputs`."""
    javac = Path(shutil.which("javac")).resolve()
    key = hashlib.sha256(f"{JAR.resolve()} {javac}".encode() + inputs).hexdigest()[:16]
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("TFNATIVE_CACHE_DIR") or caches / "tfnative")
    classes = home / f"java-{key}"
    if not classes.exists():
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as name:
            folder = Path(name)
            write_sources(folder)
            options = ["-nowarn", "-proc:none", "-g:none", *(f"-J{flag}" for flag in QUICK_START)]
            run(javac, *options, "-cp", path, "-d", folder / "out", *folder.rglob("*.java"))
            if not classes.exists():  # another run may have been quicker
                (folder / "out").rename(classes)
    return classes


@cache
def generated_classes():
    schema = oracle.descriptor_set()
    ours = [file.name for file in schema.file if not file.name.startswith("google/")]

    def generate(folder):
        (folder / "schema").write_bytes(schema.SerializeToString())
        run(PROTOC, f"--descriptor_set_in={folder / 'schema'}", f"--java_out={folder}", *ours)

    return compiled(schema.SerializeToString(deterministic=True), generate)


def ask(lines):
    """Java's answer to each line; see Driver.java."""
    driver = compiled(DRIVER.read_bytes(), lambda folder: shutil.copy(DRIVER, folder))
    path = os.pathsep.join(map(str, [JAR, driver, generated_classes()]))
    command = ["java", *QUICK_START, "-cp", path, "Driver", generated_classes()]
    return run(*command, input="\n".join(lines) + "\n").splitlines()


def ask_formats(lines):
    """The same for Formats.java."""
    source, jars = DRIVER.with_stem("Formats"), os.pathsep.join(map(str, [JAR, *UTILITIES]))
    program = compiled(source.read_bytes(), lambda folder: shutil.copy(source, folder), jars)
    path = os.pathsep.join(map(str, [jars, program, generated_classes()]))
    printed = run("java", *QUICK_START, "-cp", path, "Formats", input="\n".join(lines) + "\n")
    return [bytes.fromhex(line).decode() for line in printed.splitlines()]


def reparse(schemas, messages):
    """What Java writes after it has parsed each (class name, bytes), given .proto files by name."""
    source = DRIVER.with_stem("Reparse")

    def generate(folder):
        shutil.copy(source, folder)
        for name, text in schemas.items():
            (folder / name).write_text(text)
        run(PROTOC, f"-I{folder}", f"--java_out={folder}", *schemas)

    program = compiled(source.read_bytes() + repr(schemas).encode(), generate)
    lines = "".join(f"{name} {data.hex()}\n" for name, data in messages)
    printed = run(
        "java", *QUICK_START, "-cp", f"{JAR}{os.pathsep}{program}", "Reparse", input=lines
    )
    return [bytes.fromhex(line) for line in printed.splitlines()]
