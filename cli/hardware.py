"""`capture`, `watch`, `check`, `firmware`, `bench` and `bench-show`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from .common import AsJson, Force, Overrides, Seed, answer, notify, progress_bars, scene_keys
from .recognition.models import ModelFile

RIG_HELP = "A rig file with a [hardware] table."
RigFile = Annotated[Path, typer.Argument(metavar="RIG", help=RIG_HELP)]
Empty = Annotated[
    Path | None, typer.Option(metavar="CAPTURE", help="An earlier capture of the empty room.")
]
Wait = Annotated[
    float, typer.Option(min=0, max=86400, metavar="SECONDS", help="A pause before each capture.")
]


def capture(
    rig: RigFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    label: Annotated[
        list[str] | None,
        typer.Option(help="What it shows, such as arms_out. With -n, repeat it for each in turn."),
    ] = None,
    subject: Annotated[str | None, typer.Option(help="Who it shows.")] = None,
    count: Annotated[
        int | None,
        typer.Option("--count", "-n", min=1, help="Add so many of each label to the folder."),
    ] = None,
    wait: Wait = 0,
    empty: Empty = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Capture from a real scanner. This switches its laser on.

    Example: stripescan capture rig.toml --label arms_out -n 10 --wait 3 -o captures
    """
    from ..workflows.live.capturing import save_captures

    saved, labels = list[str](), label or []
    total = (count or 1) * max(len(labels), 1)

    def note(folder: Path) -> None:
        saved.append(str(folder))
        if count:
            notify(f"{folder}: {len(saved)} of {total}")

    def announce(label: str) -> None:
        if labels[1:]:
            notify(f"Next: {label}")

    with progress_bars() as progress:
        options = labels, subject, count, wait, empty, force
        frames = save_captures(rig, output, note, *options, announce, progress)
    value = {"output": str(output), "captures": saved, "frames": frames, "labels": labels}
    value["label"] = labels[0] if len(labels) == 1 else None
    answer(as_json, value, f"{output}: {f'{total} captures of ' if count else ''}{frames} frames")


def watch(
    rig: RigFile,
    model: ModelFile,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, help="Stop after so many scans.")
    ] = None,
    wait: Wait = 0,
    empty: Empty = None,
    gate: Annotated[
        Path | None,
        typer.Option(metavar="DETECTOR", help="Keep the laser dark until this finds a person."),
    ] = None,
    linger: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="With --gate, scan on after losing them."),
    ] = 2,
    long_lie: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="Report someone who is on the floor for so long."),
    ] = 60,
    as_json: Annotated[
        bool | None,
        typer.Option(
            "--json/--text",
            help="The default is JSON, but text on a terminal if the model finds people.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Scan and recognise until stopped, a JSON line a scan. This switches the laser on.

    A model that finds people, such as default, gives each a lasting id, and reports events such as
    a fall. With a model of actions, there is a line for each action. A faulty capture, or a camera
    that drops out, gives a line with a fault, and watching goes on. Text says only what changes.

    Example: stripescan watch rig.toml default
    """
    from datetime import UTC, datetime

    from ..workflows.live import watching
    from ..workflows.live.commentary import Commentary

    commentary = Commentary()

    def show(found: dict[str, Any]) -> None:
        now, is_read = datetime.now(UTC), "events" in found and sys.stdout.isatty()
        if as_json or (as_json is None and not is_read):
            moment = now.isoformat(timespec="milliseconds")
            print(json.dumps({"time": moment, **found}, allow_nan=False), flush=True)
        else:
            for line in commentary.on(found):
                print(f"{now.astimezone():%H:%M:%S}  {line}", flush=True)

    options = {"empty": empty, "gate": gate, "linger": linger, "long_lie": long_lie}
    watching.watch(rig, model, show, count=count, wait=wait, **options)


def check(
    rig: Annotated[Path | None, typer.Argument(metavar="[RIG]", help=RIG_HELP)] = None,
    as_json: AsJson = False,
) -> None:
    """List ports and cameras. Given a rig, also scan once to see that the stripe shows and moves.

    Example: stripescan check rig.toml
    """
    from ..hardware.devices import list_cameras, list_ports

    found = {"ports": list_ports(), "cameras": list_cameras()}
    findings = []
    if rig:
        from ..hardware.check import check_scanner
        from ..hardware.scanner import HardwareScanner

        with HardwareScanner(rig) as scanner:
            findings = check_scanner(scanner)
    lines = []
    for kind, devices in found.items():
        lines.append(f"{kind.capitalize()}:{'' if devices else ' none listed'}")
        lines += [f"  {device}  {name}" for device, name in devices.items()]
    lines += [f"{'ok' if f.passed else 'FAILED':6}  {f.name:10}  {f.detail}" for f in findings]
    passed = all(finding.passed for finding in findings)
    value = found | {"checks": [finding._asdict() for finding in findings], "passed": passed}
    answer(as_json, value, "\n".join(lines))
    if not passed:
        raise typer.Exit(1)


def firmware(
    output: Annotated[Path, typer.Option("--output", "-o", help="The Intel HEX file to write.")],
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compile the two-mirror scanner's firmware, for an AT89C52. This needs sdcc.

    Example: stripescan firmware -o scanner.hex
    """
    from ..hardware.firmware import SOURCE, build_firmware

    build_firmware(output, force)
    answer(
        as_json, {"output": str(output), "source": str(SOURCE)}, f"{output}: built from {SOURCE}"
    )


def bench(
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")],
    scene: Annotated[str, typer.Argument(metavar="[SCENE]", help="What to emulate.")] = "thesis",
    posture: Annotated[
        str | None, typer.Option(help="Show a body in this posture, or nobody for the empty room.")
    ] = None,
    board: Annotated[
        str | None, typer.Option(help="Start with this board on show, such as chess:8x5:100mm.")
    ] = None,
    hidden_errors: Annotated[
        bool,
        typer.Option("--hidden-errors", help="Differ from the design, as a hand-built rig would."),
    ] = False,
    assistant: Annotated[
        bool,
        typer.Option(
            "--assistant", help="Hold the board and strike the poses that other commands ask for."
        ),
    ] = False,
    triggered: Annotated[
        bool,
        typer.Option("--triggered", help="Expose frames on request, which suits a busy computer."),
    ] = False,
    seed: Seed = 0,
    overrides: Overrides = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run an emulated scanner until Ctrl-C, to rehearse on. bench-show changes what it sees.

    Example: stripescan bench --posture arms_out -o bench.toml

    Example: stripescan bench lobby --hidden-errors --assistant -o bench.toml
    """
    import threading

    from ..core.errors import InputError
    from ..core.io.files import check_target
    from ..core.io.signatures import Kind
    from ..scenes.geometry import build_rig
    from ..scenes.scene import load_scene
    from ..workflows.emulators.scanner import Bench
    from ..workflows.emulators.sights import Sight
    from ..workflows.emulators.stage import StageBench

    check_target(output, force, kind=Kind.BENCH)
    keys = scene_keys(overrides, labels=posture and [posture])
    sight = Sight(board=board) if board else Sight(label=posture if posture == "nobody" else None)
    if not build_rig(load_scene(scene, keys).typical).stage:
        devices = Bench(scene, keys, seed, hidden_errors, sight)
    elif board or hidden_errors or assistant:
        raise InputError(
            f"{scene}: a bench with a stage shows only its scene's subject, as designed"
        )
    else:
        devices = StageBench(scene, keys, seed)
    with devices as running:
        running.save_rig(output, force, assistant, **{"triggered": True} if triggered else {})
        try:
            port, label = running.board.port, running.label
            url = running.camera.frame_url if triggered else running.camera.url
            value = {"output": str(output), "port": port, "camera": url, "label": label}
            answer(as_json, value, f"{output}: {label} on {port} and {url}; Ctrl-C ends it")
            threading.Event().wait()
        finally:
            output.unlink(missing_ok=True)  # its port may soon be somebody's terminal


def bench_show(
    rig: Annotated[Path, typer.Argument(metavar="RIG", help="A running bench's rig file.")],
    what: Annotated[
        str,
        typer.Argument(
            metavar="[WHAT]",
            help="A posture; nobody; a board, such as chess:8x5:100mm; or next, for any subject.",
        ),
    ] = "next",
    at: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y Z", help="The board's middle, in metres."),
    ] = None,
    swing: Annotated[
        float, typer.Option(help="With --at, degrees by which the board's left edge comes nearer.")
    ] = 0,
    lean: Annotated[
        float, typer.Option(help="With --at, degrees by which its top leans away. 90 is face up.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Change what a running bench sees: a new person, the empty room or a board.

    Example: stripescan bench-show bench.toml arms_out

    Example: stripescan bench-show bench.toml chess:8x5:100mm --at 0 2 1.2 --swing 20
    """
    from ..core.errors import InputError
    from ..hardware.bench import bench_of, show

    if (swing or lean) and not at:
        raise InputError("--swing and --lean go with --at")
    sight: dict[str, Any] = {} if what == "next" else {"board" if ":" in what else "label": what}
    if at:
        sight["hold"] = {"middle": at, "swing": swing, "lean": lean}
    label = show(bench_of(rig), **sight)
    answer(as_json, {"label": label}, f"{rig}: {label}")
