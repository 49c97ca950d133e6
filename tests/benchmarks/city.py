"""fishplate beside SUMO on a city of flat junctions, pinned to one core.

    python tests/benchmarks/city.py

Both run the same SUMO files, of 960 trips. Needs the ``peer`` extra and ``../shared/traffic``.
"""

import os
import sys
from pathlib import Path

import sumo
from corridor import STEPS, compare, loop
from corridor import sumo as peer
from measuring import on_one_core, whole_process

MAKER = Path(__file__).resolve().parents[3] / "shared" / "traffic" / "junctions.py"
SUMO = Path(sumo.SUMO_HOME, "bin", "sumo")


def main():
    with on_one_core() as folder:
        os.environ["PATH"] += f"{os.pathsep}{SUMO.parent}"
        whole_process(sys.executable, MAKER, folder, "10")
        city = f"{folder}/city.sumocfg"

        def ours():
            return whole_process(sys.executable, "-m", "fishplate.cli", "run", city).wall_s

        def theirs():
            return whole_process(SUMO, "-c", city, "--no-step-log", "--no-warnings").wall_s

        compare("whole process", 5, ours, ("sumo", theirs))
        for mode, label in (("read", "step and read all"), ("control", "step, read and set all")):

            def traci(mode=mode):
                args = "--config", city, "--mode", mode, "--steps", STEPS
                return 1 / peer(folder, "loop", *args)["steps_per_s"]

            compare(label, 3, lambda mode=mode: loop(city, mode), ("traci", traci))


if __name__ == "__main__":
    main()
