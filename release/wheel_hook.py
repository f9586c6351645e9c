"""Builds conform into the wheel, for the target in GOOS and GOARCH, or else for the host."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program links no C library. Go determines the minimum macOS version.
PLATFORM_TAGS = {
    "linux amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin amd64": "macosx_13_0_x86_64",
    "darwin arm64": "macosx_13_0_arm64",
    "windows amd64": "win_amd64",
    "windows arm64": "win_arm64",
}


class WheelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError(
                "building mdpconform requires Go on PATH; installing a wheel does not"
            )
        target = " ".join(self.run_go("env", "GOOS", "GOARCH").split())
        if target not in PLATFORM_TAGS:
            raise RuntimeError(
                f"unsupported wheel target {target!r}; use: go install ./cmd/conform"
            )
        self.build_directory = tempfile.TemporaryDirectory()
        program_path = Path(
            self.build_directory.name, "conform" + self.run_go("env", "GOEXE").strip()
        )
        self.run_go(
            "build", "-trimpath", "-ldflags=-s -w", "-o", str(program_path), "./cmd/conform"
        )
        build_data["tag"] = "py3-none-" + PLATFORM_TAGS[target]
        build_data["pure_python"] = False
        build_data["shared_scripts"] = {str(program_path): program_path.name}
        build_data["extra_metadata"] = self.find_license_files()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.build_directory.cleanup()

    def find_license_files(self) -> dict[str, str]:
        """Maps the license file of each linked module to its path in the wheel's metadata."""
        template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
        module_lines = self.run_go("list", "-deps", "-f", template, "./cmd/conform").splitlines()
        license_files = {}
        for line in {*module_lines, "go " + self.run_go("env", "GOROOT").strip()}:
            module_path, module_directory = line.split(" ", 1)
            for license_path in Path(module_directory).glob("LICENSE*"):
                license_files[str(license_path)] = f"{module_path}/{license_path.name}"
        return dict(sorted(license_files.items()))

    def run_go(self, *arguments: str) -> str:
        env = {**os.environ, "CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *arguments], cwd=self.root, env=env, text=True)
