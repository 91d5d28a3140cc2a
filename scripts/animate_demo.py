"""Run the demo in lock-step, film it in a headless browser, and save the film as a GIF."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

import robot_dynamics as rd
from robot_dynamics.nodes.clients.demo import run_demo
from robot_dynamics.trajectory.demo_move import demo_move
from robot_dynamics.viewer.drawing import Drawing
from robot_dynamics.viewer.server import local_server
from robot_dynamics.viewer.snapshot import Snapshot

SIZE, FRAME_TIME, COLORS, MOST_BYTES, PATIENCE = (480, 320), 0.04, 48, 400_000, 180
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless --no-first-run --disable-quic --disable-background-networking --disable-sync "
    "--disable-component-update --use-angle=swiftshader --enable-unsafe-swiftshader"
)


@contextmanager
def browser(program, server):
    """Yield the viewer's client, once a browser has opened its page."""
    # As root, Chromium will not start with its sandbox.
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, *flags, f"--user-data-dir={profile}", server.url]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                deadline = time.monotonic() + PATIENCE
                while not (clients := server.get_clients()):
                    if process.poll() is not None or time.monotonic() > deadline:
                        sys.exit(f"error: {program} never opened {server.url}")
                    time.sleep(0.2)
                yield next(iter(clients.values()))
            finally:
                process.terminate()


def photograph(client, caption):
    # At twice the size, for smooth edges.
    pixels = client.get_render(2 * SIZE[1], 2 * SIZE[0], transport_format="png", timeout=PATIENCE)
    scene = Image.fromarray(pixels)
    image = Image.alpha_composite(Image.new("RGBA", scene.size, "white"), scene)
    image = image.convert("RGB").reduce(2)
    ImageDraw.Draw(image).text((10, 8), caption, "black", ImageFont.truetype(findfont("sans"), 14))
    return image


def film(program, model, heard, move):
    frames, trail = [], []
    with local_server() as server:
        drawing = Drawing(server, model, heard.position)
        with browser(program, server) as client:
            # The hold is one still picture, taken twice as the first lets the page finish loading.
            photograph(client, "")
            frames.append(photograph(client, "Holding still under gravity compensation"))
            error = abs(move.sample(heard.time).q - heard.position).max()
            for row in np.searchsorted(heard.time, np.arange(0, move.end + FRAME_TIME, FRAME_TIME)):
                trail.append(drawing.tool_position(heard.position[row]))
                drawing.show(Snapshot(heard.position[row]), trail)
                frames.append(
                    photograph(client, f"Computed torque, simulated: within {error:.0e} rad")
                )
    return frames


def main(path):
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        sys.exit(f"error: none of {', '.join(BROWSERS)} is on the PATH")
    model = rd.load_model("ur5e")
    move = demo_move(model, model.joint_names)
    robot = {"robot": "ur5e", "joints": model.joint_names}
    heard = run_demo(robot, move, True, lambda *_: nullcontext(lambda to: None))
    frames = film(program, model, heard, move)

    # With one palette and no dither, what stands still costs nothing in the next frame.
    palette = frames[len(frames) // 2].quantize(COLORS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1200, *[1000 * FRAME_TIME] * (len(rest) - 1), 1000]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    print(f"{path}: {len(frames)} frames, {os.path.getsize(path)} bytes")
    if os.path.getsize(path) > MOST_BYTES:
        sys.exit(f"error: that is over {MOST_BYTES} bytes")


if __name__ == "__main__":
    main(sys.argv[1])
